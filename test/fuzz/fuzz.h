/* What the libFuzzer targets share. */
#pragma once
#include "native/modules.h"
#include "sigsafe/peek.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct memory_file {
    int fd; /* for the caller to close */
    char path[32];
};

static inline struct memory_file file_with(const uint8_t *data, size_t size) {
    struct memory_file file = {.fd = memfd_create("input", 0)};
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    if (pwrite(file.fd, data, size, 0) != (ssize_t)size)
        abort();
    return file;
}

enum { IMAGE_BYTES = 1 << 16, MARGIN_BYTES = 1 << 24 };

struct stage {
    struct modules *modules; /* with none in it */
    uintptr_t image;         /* the input, between stretches that cannot be read */
};

/* Not done at start-up, since libFuzzer then puts its own fault handlers in place. */
static inline struct stage stage_input(const uint8_t *data, size_t size) {
    static struct stage stage;
    if (!stage.modules) {
        peek_guard_acquire();
        stage.modules = modules_new(store_new(1 << 20));
        char *place =
            mmap(NULL, 2 * MARGIN_BYTES + IMAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (!stage.modules || place == MAP_FAILED ||
            mprotect(place + MARGIN_BYTES, IMAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
            abort();
        stage.image = (uintptr_t)place + MARGIN_BYTES;
    }
    stage.modules->count = 0;
    stage.modules->first_link = 0;
    memset((void *)stage.image, 0, IMAGE_BYTES);
    memcpy((void *)stage.image, data, size < IMAGE_BYTES ? size : IMAGE_BYTES);
    return stage;
}
