#include "converter/input.h"

#include "base/clock.h"
#include "base/text.h"
#include "converter/bounds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 1 << 18 };
#define PROGRESS_PERIOD (250 * MILLISECOND)

static const char byte_order_mark[] = "\xef\xbb\xbf";

void input_show_progress(struct input *input, uint64_t done) {
    if (clock_now() < input->next_progress)
        return;
    input->next_progress = clock_now() + PROGRESS_PERIOD;
    input->shows_progress = true;
    fprintf(stderr, "\rRead %" PRIu64 " MB", done >> 20);
    if (input->size)
        fprintf(stderr, " of %" PRIu64, input->size >> 20);
    fputs("\033[K", stderr);
}

void input_clear_progress(struct input *input) {
    if (input->shows_progress)
        fputs("\r\033[K", stderr);
    input->shows_progress = false;
}

/* Rewrites the bytes from `start` on, which may grow by half. */
static void undo_utf16(struct input *input, uint8_t *start) {
    enum { HIGH = 0xd800, LOW = 0xdc00, HALF_MASK = 0xfc00 };
    const size_t size = (size_t)(input->end - start), high_byte = input->utf16 == UTF16_LITTLE;
    const uint8_t *units = memmove(start + READ_BYTES, start, size);
    char *out = (char *)start;
    for (size_t i = 0; i + 1 < size; i += 2) {
        const uint32_t unit = (uint32_t)units[i + high_byte] << 8 | units[i + !high_byte];
        if (input->high_surrogate && (unit & HALF_MASK) == LOW)
            out = text_put_character(out, 0x10000 + ((input->high_surrogate - HIGH) << 10) + unit - LOW);
        else if ((unit & HALF_MASK) != HIGH)
            out = text_put_character(out, unit);
        input->high_surrogate = (unit & HALF_MASK) == HIGH ? unit : 0;
    }
    input->end = (uint8_t *)out;
}

static void end_lines_at_crs(const struct input *input, uint8_t *start) {
    for (uint8_t *at = start; at < input->end; at++)
        *at = *at == '\r' ? '\n' : *at;
}

/* Keeps the unconsumed bytes. Returns false if there is no more input. */
static bool read_more(struct input *input) {
    const size_t kept = input_left(input);
    if (input->at != input->buffer)
        memmove(input->buffer, input->at, kept);
    const int got = input->failed ? 0 : gzread(input->gzip, input->buffer + kept, READ_BYTES);
    input->at = input->buffer;
    input->end = input->buffer + kept + (got > 0 ? got : 0);
    if (input->utf16)
        undo_utf16(input, input->buffer + kept);
    if (input->crs_end_lines)
        end_lines_at_crs(input, input->buffer + kept);
    input->is_all_read = got < READ_BYTES;
    int status = Z_OK;
    gzerror(input->gzip, &status);
    if (status == Z_ERRNO && !input->failed)
        input->failed = !fail_errno(&input->failure, "cannot read it");
    else if (status != Z_OK && !input->failed)
        input->failed =
            !fail(&input->failure, "its gzip data is %s", status == Z_BUF_ERROR ? "cut off" : "damaged");
    input_show_progress(input, (uint64_t)(input->size ? gzoffset(input->gzip) : gztell(input->gzip)));
    return got > 0;
}

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static const char *name_of(const char *path) {
    return is_standard(path) ? "standard input" : path;
}

static int open_path(const char *path) {
    return is_standard(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
}

/* Takes ownership of the descriptor, which is -1 if it could not be opened. */
static bool open_descriptor(struct input *input, const char *path, int fd, struct error *error) {
    *input = (struct input){.name = name_of(path), .fd = fd, .next_progress = UINT64_MAX};
    struct stat file;
    if (input->fd < 0 || fstat(input->fd, &file) != 0)
        return fail_errno(error, "cannot read it");
    if (isatty(STDERR_FILENO))
        input->next_progress = clock_now() + PROGRESS_PERIOD;
    input->size = S_ISREG(file.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0 ? (uint64_t)file.st_size : 0;
    input->gzip = gzdopen(input->fd, "r");
    input->at = input->end = input->buffer = malloc(MAX_LINE_BYTES + 2 * READ_BYTES + 1);
    if (!input->gzip || !input->buffer)
        return fail_memory(error);
    gzbuffer(input->gzip, READ_BYTES / 4);
    return read_more(input) || !input->failed || fail(error, "%s", input->failure.text);
}

bool input_open(struct input *input, const char *path, struct error *error) {
    return open_descriptor(input, path, open_path(path), error);
}

bool input_is_pipe(const char *path) {
    struct stat file;
    return is_standard(path) || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

FILE *input_copy(const char *path, struct error *error) {
    const int fd = open_path(path);
    FILE *copy = fd >= 0 ? tmpfile() : NULL;
    char block[1 << 14];
    ssize_t got = -1;
    while (copy && (got = read(fd, block, sizeof block)) > 0 && fwrite(block, (size_t)got, 1, copy) == 1)
        continue;
    const bool done = (got == 0 && fflush(copy) == 0) ||
                      fail_errno(error, "%s: cannot copy it to a temporary file", name_of(path));
    if (fd >= 0)
        close(fd);
    if (copy && !done)
        fclose(copy);
    return done ? copy : NULL;
}

bool input_open_copy(struct input *input, const char *path, FILE *copy, struct error *error) {
    return open_descriptor(input, path, lseek(fileno(copy), 0, SEEK_SET) == 0 ? dup(fileno(copy)) : -1,
                           error);
}

static bool has_mostly_lone_crs(const struct input *input) {
    size_t crs = 0, lfs = 0;
    for (const uint8_t *at = input->at; at < input->end; at++) {
        crs += *at == '\r' && (at + 1 == input->end || (at[1] != '\n' && at[1] != '\r'));
        lfs += *at == '\n';
    }
    return crs > lfs;
}

void input_begin_text(struct input *input) {
    input->utf16 = input_begins(input, "\xff\xfe", 2)   ? UTF16_LITTLE
                   : input_begins(input, "\xfe\xff", 2) ? UTF16_BIG
                                                        : UTF16_NONE;
    if (input->utf16)
        undo_utf16(input, input->at);
    input->at += input_begins(input, byte_order_mark, strlen(byte_order_mark)) ? strlen(byte_order_mark) : 0;
    input->crs_end_lines = has_mostly_lone_crs(input);
    if (input->crs_end_lines)
        end_lines_at_crs(input, input->at);
    for (size_t searched = 0; !memchr(input->at + searched, '\n', input_left(input) - searched);)
        if ((searched = input_left(input)) > MAX_LINE_BYTES || !read_more(input))
            break;
}

void input_close(struct input *input) {
    input_clear_progress(input);
    if (input->gzip)
        gzclose(input->gzip);
    else if (input->fd >= 0)
        close(input->fd);
    if (input->spool)
        fclose(input->spool);
    free(input->buffer);
}

char *input_line(struct input *input, size_t *size) {
    uint8_t *newline;
    for (size_t searched = 0;
         !(newline = memchr(input->at + searched, '\n', input_left(input) - searched));) {
        searched = input_left(input);
        if (searched > MAX_LINE_BYTES) {
            input->failed = !fail(&input->failure, "line %" PRIu64 " is longer than %d MB",
                                  input->line_number + 1, MAX_LINE_BYTES >> 20);
            return NULL;
        }
        if (!read_more(input))
            break;
    }
    if (!newline && (input->at == input->end || input->failed))
        return NULL;
    char *line = (char *)input->at, *end = (char *)(newline ? newline : input->end);
    input->at = newline ? newline + 1 : input->end;
    input->line_number++;
    while (end > line && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    /* The byte order mark can begin any line, since files get joined with cat. */
    line += strncmp(line, byte_order_mark, sizeof byte_order_mark - 1) == 0 ? sizeof byte_order_mark - 1 : 0;
    *size = (size_t)(end - line);
    return line;
}

bool input_rest(struct input *input, struct bytes *out, struct error *error) {
    do {
        bytes_add(out, input->at, input_left(input));
        input->at = input->end;
        if (out->size > MAX_WHOLE_BYTES)
            return fail(error, "it is larger than %d MB", MAX_WHOLE_BYTES >> 20);
    } while (!out->out_of_memory && read_more(input));
    return input->failed ? fail(error, "%s", input->failure.text) : !out->out_of_memory || fail_memory(error);
}

int input_as_file(struct input *input, uint64_t *size, struct error *error) {
    *size = input->size;
    if (input->size && gzdirect(input->gzip))
        return input->fd;
    input->spool = tmpfile();
    for (*size = 0; input->spool && !ferror(input->spool) && (input->at < input->end || read_more(input));
         input->at = input->end)
        *size += fwrite(input->at, 1, input_left(input), input->spool);
    input->size = *size;
    if (input->spool && fflush(input->spool) == 0 && !ferror(input->spool))
        return fileno(input->spool);
    fail_errno(error, "cannot copy it to a temporary file");
    return -1;
}
