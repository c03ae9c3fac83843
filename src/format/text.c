/* The hottest stacks, then the hottest methods, for a terminal. */
#include "base/plain_numbers.h"
#include "format/summary.h"
#include "format/writers.h"
#include "profile/calltree.h"

#include <inttypes.h>
#include <stdlib.h>

struct row {
    uint32_t id; /* a call or a caption */
    uint64_t count, value;
};

static int hottest_first(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : (a->id > b->id) - (a->id < b->id);
}

/* Sums the samples by call or by leaf method, and returns how many rows there are to show. */
static size_t rank(const struct calltree *tree, bool by_caption, struct row *rows, uint32_t limit) {
    const size_t size = by_caption ? tree->captions.count : tree->calls.count;
    for (uint32_t i = 0; i < size; i++)
        rows[i] = (struct row){.id = i};
    for (uint32_t i = 1; i < tree->calls.count; i++) {
        const struct call *call = &tree->calls.items[i];
        rows[by_caption ? call->caption : i].count += call->count;
        rows[by_caption ? call->caption : i].value += call->value;
    }
    size_t used = 0;
    for (size_t i = 0; i < size; i++)
        if (rows[i].count)
            rows[used++] = rows[i];
    qsort(rows, used, sizeof *rows, hottest_first);
    return used < limit ? used : limit;
}

static double percent(const struct calltree *tree, const struct row *row) {
    return tree->value ? 100 * (double)row->value / (double)tree->value : 0;
}

static void write_stacks(const struct calltree *tree, const struct row *rows, size_t count, const char *unit,
                         FILE *out) {
    for (const struct row *row = rows; row < rows + count; row++) {
        fprintf(out, "--- %" PRIu64 " %s (%.2f%%), %" PRIu64 " sample%s\n", row->value, unit,
                percent(tree, row), row->count, row->count == 1 ? "" : "s");
        for (uint32_t call = row->id, index = 0; call; call = tree->calls.items[call].parent, index++)
            fprintf(out, "  [%2u] %s\n", index, calltree_name(tree, tree->calls.items[call].caption));
        fputc('\n', out);
    }
}

static void write_methods(const struct calltree *tree, const struct row *rows, size_t count, const char *unit,
                          FILE *out) {
    fprintf(out, "%12s  percent  samples  top\n  ----------  -------  -------  ---\n", unit);
    for (const struct row *row = rows; row < rows + count; row++)
        fprintf(out, "%12" PRIu64 "  %6.2f%%  %7" PRIu64 "  %s\n", row->value, percent(tree, row), row->count,
                calltree_name(tree, row->id));
}

bool write_text(const struct profile *profile, const struct report_settings *settings, FILE *out) {
    struct report_settings dotted = *settings;
    dotted.style.dotted = true;
    struct calltree tree;
    char *summary = summary_text(profile);
    const bool built = calltree_build(&tree, profile, 0, &dotted, KINDS_AS_SUFFIX);
    struct row *rows =
        built && summary ? calloc((size_t)tree.calls.count + tree.captions.count, sizeof *rows) : NULL;
    const bool written = rows != NULL;
    if (written) {
        const char *unit = unit_name(profile, 0);
        const locale_t locale = plain_numbers_begin();
        fprintf(out, "--- Execution profile ---\nTotal samples       : %" PRIu64 "\n%s\n", tree.count,
                summary);
        write_stacks(&tree, rows, rank(&tree, false, rows, settings->top_stacks), unit, out);
        if (settings->top_methods)
            write_methods(&tree, rows, rank(&tree, true, rows, settings->top_methods), unit, out);
        plain_numbers_end(locale);
    }
    free(rows);
    free(summary);
    calltree_clear(&tree);
    return written;
}
