#include "native/minidebug.h"

#include <lzma.h>
#include <stdlib.h>

enum { PIECE_BYTES = 1 << 14, MAX_DECODER_BYTES = 80 << 20 /* enough for xz -9 */ };

struct bytes minidebug_unpack(const struct elf_file *file) {
    const Elf64_Shdr *section = elf_section_named(file, ".gnu_debugdata");
    char *packed = elf_section_read(file, section, MINIDEBUG_MAX_BYTES / 2);
    if (!packed)
        return (struct bytes){0};
    struct bytes image = {0};
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret state = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);
    stream.next_in = (const uint8_t *)packed;
    stream.avail_in = section->sh_size;
    uint8_t piece[PIECE_BYTES];
    while (state == LZMA_OK && image.size < MINIDEBUG_MAX_BYTES && !image.out_of_memory) {
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        state = lzma_code(&stream, LZMA_FINISH);
        bytes_add(&image, piece, sizeof piece - stream.avail_out);
    }
    lzma_end(&stream);
    free(packed);
    if (state == LZMA_STREAM_END && !image.out_of_memory)
        return image;
    free(image.data);
    return (struct bytes){0};
}
