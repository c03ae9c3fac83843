#include "profile/strings.h"

#include "base/text.h"

#include <htslib/khash.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wunused-function"
/* Under khash's own function, names such as Aa and BB collide, and generated code is full of them. */
#define HASH_TEXT(text) ((khint_t)XXH3_64bits(text, strlen(text)))
KHASH_INIT(texts, kh_cstr_t, uint32_t, 1, HASH_TEXT, kh_str_hash_equal) // NOLINT
#pragma GCC diagnostic pop

uint32_t strings_add_bytes(struct strings *strings, const char *bytes, size_t size) {
    if (size == 0)
        return 0;
    if (!strings->index)
        strings->index = kh_init(texts);
    char *text = strings->index ? text_to_utf8(bytes, size) : NULL;
    int outcome = -1;
    const khint_t slot = text ? kh_put(texts, strings->index, text, &outcome) : 0;
    if (outcome > 0 && ARRAY_PUSH(&strings->texts, text))
        return kh_val(strings->index, slot) = strings->texts.count;
    if (outcome > 0)
        kh_del(texts, strings->index, slot);
    free(text);
    strings->out_of_memory |= outcome != 0;
    return outcome == 0 ? kh_val(strings->index, slot) : 0;
}

uint32_t strings_add(struct strings *strings, const char *text) {
    return strings_add_bytes(strings, text, strlen(text));
}

void strings_clear(struct strings *strings) {
    for (uint32_t i = 0; i < strings->texts.count; i++)
        free(strings->texts.items[i]);
    free(strings->texts.items);
    kh_destroy(texts, strings->index);
    *strings = (struct strings){0};
}
