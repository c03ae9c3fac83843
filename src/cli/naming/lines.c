#include "cli/naming/lines.h"

#include "base/disposition.h"
#include "base/text.h"
#include "cli/naming/dwarf_lines.h"
#include "native/symbol_tables.h"
#include "resolve/raw_names.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 120, NAMES_IN_NOTE = 4 };
#define LAST_RECORD "end"

enum outcome { LINES_FOUND, LINES_ABSENT, LINES_UNREADABLE, OUTCOMES };

struct work {
    struct profile *profile;
    const struct lines_origin *origin;
    struct idmap inlined; /* from a frame to the one inlined in it */
    struct {
        unsigned count;
        struct bytes names;
    } files[OUTCOMES];
};

/* Each frame has one address, so it can take the line itself. */
static bool read_answers(struct work *work, const struct native_address *places, size_t count, FILE *in) {
    struct profile *profile = work->profile;
    char *record = NULL;
    size_t capacity;
    bool ended = false;
    uint32_t outer = 0;
    for (ssize_t size; !ended && (size = getdelim(&record, &capacity, '\0', in)) > 0 && !record[size - 1];) {
        ended = strcmp(record, LAST_RECORD) == 0;
        char *rest;
        const size_t index = strtoul(record, &rest, 10);
        const uint32_t line = (uint32_t)strtoul(rest, &rest, 10);
        if (index >= count || *rest != ' ')
            continue;
        if (!rest[1]) {
            outer = places[index].frame;
            profile->frames.items[outer].line = line;
            continue;
        }
        struct frame frame = {.owner = profile->frames.items[outer].owner, .line = line};
        frame_set_symbol(profile, &frame, rest + 1);
        const uint32_t inner = PROFILE_ADD(profile, frames, frame);
        profile->out_of_memory |= !idmap_put(&work->inlined, outer, inner);
        outer = inner;
    }
    free(record);
    return ended;
}

static _Noreturn void answer(int file, int supplement, const struct native_address *places, size_t count,
                             int pipe) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    set_disposition(SIGALRM, SIG_DFL);
    alarm(TIMEOUT_SECONDS);
    FILE *out = fdopen(pipe, "w");
    if (out && dwarf_lines_write(file, supplement, places, count, out)) {
        fwrite(LAST_RECORD, 1, sizeof LAST_RECORD, out);
        fflush(out);
    }
    _exit(0);
}

/* Runs libdw in a child process, so that a file which crashes it loses only its own lines. */
static bool look_up(struct work *work, int file, int supplement, const struct native_address *places,
                    size_t count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        answer(file, supplement, places, count, ends[1]);
    }
    close(ends[1]);
    FILE *in = fdopen(ends[0], "r");
    const bool whole = in && read_answers(work, places, count, in);
    if (in)
        fclose(in);
    else
        close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return whole;
}

static enum outcome add_from_file(struct work *work, const struct native_address *places, size_t count) {
    const struct lines_origin *origin = work->origin;
    const struct native_file *row = &work->profile->files.items[places->file];
    const char *path = profile_text(work->profile, row->path);
    const struct binary binary =
        origin->modules ? module_binary(&origin->modules->items[row->module], path)
                        : (struct binary){row->id, path, -1, origin->root, origin->pid, row->low, row->end};
    struct elf_file own = binary_open(&binary), separate = ELF_FILE_NONE;
    const struct elf_file *debug = &own;
    if (!elf_section_named(&own, ".debug_info")) {
        separate = binary_open_debug(&binary, &own, ".debug_info", &(struct checksums){0});
        debug = &separate;
    }
    /* We open the supplement ourselves, since libdw would accept any file with that name. */
    struct elf_file supplement = binary_open_supplement(&binary, debug);
    const bool is_whole = supplement.fd >= 0 || !elf_section_named(debug, ".gnu_debugaltlink");
    const enum outcome outcome = debug->fd < 0 ? LINES_ABSENT
                                 : is_whole && look_up(work, debug->fd, supplement.fd, places, count)
                                     ? LINES_FOUND
                                     : LINES_UNREADABLE;
    elf_file_close(&supplement);
    elf_file_close(&separate);
    elf_file_close(&own);
    return outcome;
}

static void count_file(struct work *work, enum outcome outcome, uint32_t file) {
    const char *name = file_name_of(profile_text(work->profile, work->profile->files.items[file].path));
    struct bytes *names = &work->files[outcome].names;
    if (starts_with(name, "linux-vdso") || work->files[outcome].count++ >= NAMES_IN_NOTE)
        return;
    bytes_add(names, ", ", names->size ? 2 : 0);
    bytes_add(names, name, strlen(name));
}

static void explain(struct work *work, enum outcome outcome, const char *why) {
    const struct bytes *names = &work->files[outcome].names;
    char more[32] = "", note[1280];
    if (work->files[outcome].count > NAMES_IN_NOTE)
        snprintf(more, sizeof more, " and %u more", work->files[outcome].count - NAMES_IN_NOTE);
    if (names->size &&
        snprintf(note, sizeof note, "No lines for %.*s%s: %s", (int)names->size, names->data, more, why) > 0)
        profile_add_note(work->profile, note);
}

/* A caller must come before its callees, so the table is made anew. */
static void insert_inlined(struct profile *profile, const struct idmap *inlined) {
    struct stack *old = profile->stacks.items;
    const uint32_t count = profile->stacks.count;
    profile->stacks.items = NULL;
    profile->stacks.count = profile->stacks.capacity = 0;
    /* Once a row has been copied, its old `caller` field holds its new index. */
    old[0].caller = PROFILE_ADD(profile, stacks, (struct stack){0});
    for (uint32_t i = 1; i < count; i++) {
        struct stack row = {old[old[i].caller].caller, old[i].frame};
        do
            row.caller = PROFILE_ADD(profile, stacks, row);
        while (idmap_get(inlined, row.frame, &row.frame) && !profile->out_of_memory);
        old[i].caller = row.caller;
    }
    for (uint32_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i].stack = old[profile->samples.items[i].stack].caller;
    for (uint32_t i = 0; i < profile->intervals.count; i++)
        profile->intervals.items[i].stack = old[profile->intervals.items[i].stack].caller;
    free(old);
}

static int by_file_and_address(const void *left, const void *right) {
    const struct native_address *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

bool lines_add(struct profile *profile, const struct lines_origin *origin) {
    struct native_address *places = profile->addresses.items;
    const uint32_t count = profile->addresses.count;
    profile->addresses.count = 0;
    struct error error;
    if (!count)
        return true;
    if (!dwarf_lines_load(&error)) {
        profile_add_note(profile, error.text);
        return true;
    }
    struct work work = {.profile = profile, .origin = origin};
    qsort(places, count, sizeof *places, by_file_and_address);
    for (uint32_t first = 0, end = 0; first < count && places[first].file != FILE_KERNEL; first = end) {
        while (end < count && places[end].file == places[first].file)
            end++;
        count_file(&work, add_from_file(&work, places + first, end - first), places[first].file);
    }
    insert_inlined(profile, &work.inlined);
    explain(&work, LINES_ABSENT,
            "no debug information was found (build with -g, or install the debug package)");
    explain(&work, LINES_UNREADABLE, "the debug information is damaged or incomplete");
    idmap_clear(&work.inlined);
    for (unsigned i = 0; i < OUTCOMES; i++)
        free(work.files[i].names.data);
    return !profile->out_of_memory && !profile->strings.out_of_memory;
}
