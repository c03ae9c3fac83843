/* glibc's loader binds every use of a unique symbol to its first definition, even across RTLD_LOCAL. C has no
 * syntax for such a symbol. */
#pragma once

#define DEFINE_UNIQUE_POINTER(name)                                                                          \
    __asm__(".pushsection .bss\n"                                                                            \
            ".balign 8\n"                                                                                    \
            ".type " #name ", %gnu_unique_object\n"                                                          \
            ".size " #name ", 8\n" #name ": .zero 8\n"                                                       \
            ".popsection")
