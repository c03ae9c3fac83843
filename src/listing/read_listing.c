#include "listing/read_listing.h"

#include "analysis/groups.h"
#include "base/bytes.h"
#include "base/proc.h"
#include "base/text.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <minizip/unzip.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_HOT_LINES = 2000, CONTEXT_LINES = 2, LONGEST_LINE = 300, MOST_FILE_BYTES = 16 << 20 };

struct reader {
    struct listing *listing;
    const struct log *log;
    struct strings classes;
    struct idmap wanted; /* by class and line */
    struct idmap unread; /* the classes that have such lines, until their file is found */
    bool failed;
};

/* Each event counts the same, whatever its unit. */
static double *weigh_frames(const struct profile *profile) {
    double *weights = calloc((size_t)profile->frames.count + profile->stacks.count + profile->events.count,
                             sizeof *weights);
    if (!weights)
        return NULL;
    double *of_stacks = weights + profile->frames.count, *of_events = of_stacks + profile->stacks.count;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        of_events[profile->samples.items[i].event] += (double)profile->samples.items[i].value;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        of_stacks[profile->samples.items[i].stack] +=
            share_of((double)profile->samples.items[i].value, of_events[profile->samples.items[i].event]);
    for (uint32_t i = profile->stacks.count; i-- > 1;) {
        of_stacks[profile->stacks.items[i].caller] += of_stacks[i];
        weights[profile->stacks.items[i].frame] += of_stacks[i];
    }
    return weights;
}

static void choose_lines(struct reader *reader, const struct profile *profile) {
    double *weights = weigh_frames(profile);
    struct groups lines = {0};
    for (uint32_t i = 1; weights && i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        const char *owner = profile_text(profile, frame->owner);
        if (kind_is_java(frame->kind) && frame->line && weights[i] > 0)
            groups_add(&lines, strings_add_bytes(&reader->classes, owner, outer_class_size(owner)),
                       frame->line, (struct amount){.value = weights[i]});
    }
    reader->failed |= !weights || !groups_sort(&lines, NULL);
    for (uint32_t i = 0; i < lines.list.count && i < MOST_HOT_LINES; i++) {
        const struct group *line = &lines.list.items[i];
        reader->failed |= !idmap_put(&reader->unread, line->name, 0);
        for (uint64_t number = line->detail > CONTEXT_LINES ? line->detail - CONTEXT_LINES : 1;
             number <= line->detail + (uint64_t)CONTEXT_LINES && number <= UINT32_MAX; number++)
            reader->failed |= !idmap_put(&reader->wanted, (uint64_t)line->name << 32 | number, 0);
    }
    groups_clear(&lines);
    free(weights);
}

static bool is_source_file(const char *path) {
    const char *extension = strrchr(file_name_of(path), '.');
    return extension && list_has_word(".java .kt .scala .groovy", extension);
}

/* Returns the wanted class that a source file at this path holds, or 0. The longest suffix of the path that
 * names a wanted class decides. */
static uint32_t class_at(struct reader *reader, const char *path) {
    const char *extension = strrchr(file_name_of(path), '.');
    if (!is_source_file(path))
        return 0;
    for (const char *start = path;; start++) {
        const uint32_t name = strings_add_bytes(&reader->classes, start, (size_t)(extension - start));
        if (idmap_get(&reader->unread, name, &(uint32_t){0}))
            return name;
        if ((start = strchr(start, '/')) == NULL)
            return 0;
    }
}

/* A line ends in LF, in CR, or in both, as it does for javac. */
static void take_lines(struct reader *reader, uint32_t class_name, const char *text, size_t size) {
    struct listing *listing = reader->listing;
    const char *const end = text + size;
    idmap_remove(&reader->unread, class_name);
    text += size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (uint32_t number = 1; text < end; number++) {
        const char *line = text;
        while (text < end && *text != '\n' && *text != '\r')
            text++;
        if (idmap_get(&reader->wanted, (uint64_t)class_name << 32 | number, &(uint32_t){0}))
            reader->failed |= !ARRAY_PUSH(
                &listing->lines,
                (struct listed_line){
                    strings_add(&listing->texts, strings_get(&reader->classes, class_name)),
                    strings_add_bytes(&listing->texts, line,
                                      text - line < LONGEST_LINE ? (size_t)(text - line) : LONGEST_LINE),
                    number});
        text += end - text > 1 && text[0] == '\r' && text[1] == '\n' ? 2 : text < end;
    }
}

static void read_entry(struct reader *reader, unzFile jar, uint32_t class_name, size_t size) {
    char *text = malloc(size + 1);
    reader->failed |= !text;
    if (text && unzOpenCurrentFile(jar) == UNZ_OK) {
        const bool is_whole = unzReadCurrentFile(jar, text, (unsigned)size) == (int)size;
        if (unzCloseCurrentFile(jar) == UNZ_OK && is_whole)
            take_lines(reader, class_name, text, size);
    }
    free(text);
}

static void read_jar(struct reader *reader, const char *path) {
    unzFile jar = unzOpen64(path);
    if (!jar) {
        log_line(reader->log, LOG_WARN, "%s is neither a folder, a jar nor a source file", path);
        return;
    }
    for (int status = unzGoToFirstFile(jar); status == UNZ_OK && !reader->failed;
         status = unzGoToNextFile(jar)) {
        unz_file_info64 entry;
        char name[PATH_MAX] = "";
        const bool fits =
            unzGetCurrentFileInfo64(jar, &entry, name, sizeof name - 1, NULL, 0, NULL, 0) == UNZ_OK &&
            entry.uncompressed_size <= MOST_FILE_BYTES;
        const uint32_t class_name = fits ? class_at(reader, name) : 0;
        if (class_name)
            read_entry(reader, jar, class_name, entry.uncompressed_size);
    }
    unzClose(jar);
}

static void read_file(struct reader *reader, const FTSENT *file) {
    const uint32_t class_name =
        file->fts_statp->st_size <= MOST_FILE_BYTES ? class_at(reader, file->fts_path) : 0;
    size_t size = 0;
    char *text = class_name ? read_whole_file(file->fts_path, &size) : NULL;
    if (text)
        take_lines(reader, class_name, text, size);
    else if (class_name)
        log_line(reader->log, LOG_WARN, "Cannot read %s: %s", file->fts_path, strerror(errno));
    else if (file->fts_level
                 ? ends_with(file->fts_name, "-sources.jar") || ends_with(file->fts_name, "src.zip")
                 : !is_source_file(file->fts_path))
        read_jar(reader, file->fts_path);
    free(text);
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* The whole path counts, so that a folder within a package can be named too. */
static void read_tree(struct reader *reader, const char *path) {
    char *whole = realpath(path, NULL);
    FTS *tree = whole ? fts_open((char *[]){whole, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name) : NULL;
    if (!tree)
        log_line(reader->log, LOG_WARN, "Cannot read %s: %s", path, strerror(errno));
    for (FTSENT *entry; tree && !reader->failed && (entry = fts_read(tree)) != NULL;) {
        if (entry->fts_info == FTS_D && entry->fts_level && *entry->fts_name == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F)
            read_file(reader, entry);
    }
    if (tree)
        fts_close(tree);
    free(whole);
}

bool listing_read(struct listing *listing, const struct profile *profile, const pattern_list *paths,
                  const struct log *log) {
    *listing = (struct listing){0};
    if (!paths->count)
        return true;
    struct reader reader = {listing, .log = log};
    choose_lines(&reader, profile);
    for (uint32_t i = 0; i < paths->count && !reader.failed; i++)
        read_tree(&reader, paths->items[i]);
    if (!listing->lines.count)
        log_line(log, LOG_WARN, "--source has no file for any Java class that has samples with lines");
    const bool whole = !reader.failed && !reader.classes.out_of_memory && !listing->texts.out_of_memory;
    strings_clear(&reader.classes);
    idmap_clear(&reader.wanted);
    idmap_clear(&reader.unread);
    return whole;
}

void listing_clear(struct listing *listing) {
    strings_clear(&listing->texts);
    ARRAY_FREE(&listing->lines);
}
