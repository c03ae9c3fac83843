#include "converter/input.h"

#include "base/clock.h"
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

/* Keeps what has not been taken. False if there is no more. */
static bool read_more(struct input *input) {
    const size_t kept = (size_t)(input->end - input->at);
    if (input->at != input->buffer)
        memmove(input->buffer, input->at, kept);
    const int got = input->failed ? 0 : gzread(input->gzip, input->buffer + kept, READ_BYTES);
    input->at = input->buffer;
    input->end = input->buffer + kept + (got > 0 ? got : 0);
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

bool input_open(struct input *input, const char *path, struct error *error) {
    const bool is_standard = strcmp(path, "-") == 0;
    *input =
        (struct input){.name = is_standard ? "standard input" : path,
                       .next_progress = isatty(STDERR_FILENO) ? clock_now() + PROGRESS_PERIOD : UINT64_MAX};
    input->fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (input->fd < 0 || fstat(input->fd, &file) != 0)
        return fail_errno(error, "cannot read it");
    input->size = S_ISREG(file.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0 ? (uint64_t)file.st_size : 0;
    input->gzip = gzdopen(input->fd, "r");
    input->at = input->end = input->buffer = malloc(MAX_LINE_BYTES + READ_BYTES + 1);
    if (!input->gzip || !input->buffer)
        return fail_memory(error);
    gzbuffer(input->gzip, READ_BYTES / 4);
    return read_more(input) || !input->failed || fail(error, "%s", input->failure.text);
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
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    uint8_t *newline;
    for (size_t searched = 0;
         !(newline = memchr(input->at + searched, '\n', (size_t)(input->end - input->at) - searched));) {
        searched = (size_t)(input->end - input->at);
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
    /* On any line, since files are joined with cat. */
    line += strncmp(line, byte_order_mark, sizeof byte_order_mark - 1) == 0 ? sizeof byte_order_mark - 1 : 0;
    *size = (size_t)(end - line);
    return line;
}

bool input_rest(struct input *input, struct bytes *out, struct error *error) {
    do {
        bytes_add(out, input->at, (size_t)(input->end - input->at));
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
        *size += fwrite(input->at, 1, (size_t)(input->end - input->at), input->spool);
    input->size = *size;
    if (input->spool && fflush(input->spool) == 0 && !ferror(input->spool))
        return fileno(input->spool);
    fail_errno(error, "cannot copy it to a temporary file");
    return -1;
}
