#include "format/digest_tables.h"

#include "format/columns.h"

#include <ctype.h>
#include <inttypes.h>

enum { AMOUNT_WIDTH = 18, NAME_WIDTH = REPORT_WIDTH - AMOUNT_WIDTH };

static void write_amount(double value, double whole, uint64_t unit, struct writer *out) {
    writer_printf(out, "%5.1f%% %9s  ", 100 * share_of(value, whole), text_of_amount(value, unit).text);
}

static void write_name(const char *name, const char *detail, size_t room, struct writer *out) {
    const size_t wanted = *detail ? 2 + count_characters(detail) : 0,
                 for_detail = wanted < room / 2 ? wanted : room / 2;
    write_end_of(name, room - for_detail, out);
    if (*detail) {
        writer_add_text(out, "  ");
        write_end_of(detail, for_detail - 2, out);
    }
    writer_add_char(out, '\n');
}

/* Leaves out the rows whose share is close to 0.0%. */
static uint32_t rows_to_show(const struct groups *groups, double whole, uint32_t most) {
    uint32_t count = 0;
    while (count < groups->list.count && count < most && groups->list.items[count].amount.value > whole / 400)
        count++;
    return count;
}

static void write_groups(const char *heading, const struct groups *groups, const struct strings *names,
                         double whole, uint64_t unit, uint32_t most, struct writer *out) {
    for (uint32_t i = 0; i < rows_to_show(groups, whole, most); i++) {
        const struct group *group = &groups->list.items[i];
        if (i == 0 && *heading)
            writer_printf(out, "\n%s\n", heading);
        write_amount(group->amount.value, whole, unit, out);
        write_name(strings_get(names, group->name), strings_get(names, group->detail), NAME_WIDTH, out);
    }
}

void write_self_table(const struct event_digest *event, uint64_t unit, const char *heading, uint32_t rows,
                      struct writer *out) {
    const struct breakdown *breakdown = &event->breakdown;
    write_groups(heading, &breakdown->sites, &breakdown->names, breakdown_total(breakdown), unit, rows, out);
}

void write_total_table(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out) {
    const struct breakdown *breakdown = &event->breakdown;
    write_groups("Total, with callees", &breakdown->totals, &breakdown->names, breakdown_total(breakdown),
                 unit, rows, out);
}

static const char *short_name(const struct breakdown *breakdown, uint32_t node) {
    const uint32_t id = breakdown->nodes.items[node].name;
    const char *name = breakdown_name(breakdown, id);
    const char *method =
        kind_is_java(breakdown->methods[id].kind) ? memrchr(name, '.', strcspn(name, "(")) : NULL;
    const char *package_end = method ? memrchr(name, '.', (size_t)(method - name)) : NULL;
    return package_end ? package_end + 1 : name;
}

/* The first frame, and as many of the last as fit. */
static void write_chain(const struct breakdown *breakdown, const struct tree_line *line, size_t room,
                        struct writer *out) {
    enum { MOST_SHOWN = 4, FOR_GAP = sizeof " > 100 more" - 1, FOR_ARROW = sizeof " > " - 1 };
    const char *first = short_name(breakdown, line->first), *last[MOST_SHOWN];
    const size_t first_size = count_characters(first), for_first = line->first == line->last ? room
                                                                   : first_size < room / 2   ? first_size
                                                                                             : room / 2;
    size_t used = for_first + FOR_GAP, shown = 0, hidden = 0;
    for (uint32_t node = line->last; node != line->first; node = breakdown->nodes.items[node].parent) {
        used += FOR_ARROW + count_characters(short_name(breakdown, node));
        if (!shown || (shown < MOST_SHOWN && used <= room))
            last[shown++] = short_name(breakdown, node);
        else
            hidden++;
    }
    write_end_of(first, for_first, out);
    if (hidden)
        writer_printf(out, " > %zu more", hidden);
    while (shown) {
        writer_add_text(out, " > ");
        write_end_of(last[--shown], room - for_first - FOR_GAP - FOR_ARROW, out);
    }
    writer_add_char(out, '\n');
}

void write_call_tree(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out) {
    const struct breakdown *breakdown = &event->breakdown;
    writer_add_text(out, rows && event->tree.count ? "\nCall tree\n" : "");
    for (const struct tree_line *line = event->tree.lines; line < event->tree.lines + event->tree.count;
         line++) {
        if (line->rank >= rows)
            continue;
        write_amount(breakdown->nodes.items[line->first].total.value, breakdown_total(breakdown), unit, out);
        writer_printf(out, "%*s", 2 * (int)line->depth, "");
        write_chain(breakdown, line, NAME_WIDTH - 2 * line->depth, out);
    }
}

static void write_members(const char *heading, const char *members, const struct groups *groups,
                          const struct breakdown *breakdown, uint64_t unit, uint32_t most,
                          struct writer *out) {
    for (uint32_t i = 0; i < rows_to_show(groups, breakdown_total(breakdown), most); i++) {
        const struct group *group = &groups->list.items[i];
        writer_add_text(out, i ? "" : heading);
        write_amount(group->amount.value, breakdown_total(breakdown), unit, out);
        writer_add_text(out, breakdown_name(breakdown, group->name));
        if (group->members > 1)
            writer_printf(out, " (%" PRIu32 " %s)", group->members, members);
        writer_add_char(out, '\n');
    }
}

/* A process's main thread has the process's name, so with several programs the table of pools would only
 * repeat that of programs. */
void write_pool_tables(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out) {
    const struct breakdown *breakdown = &event->breakdown;
    if (breakdown->processes.list.count > 1)
        write_members("\nProcesses\n", "processes", &breakdown->processes, breakdown, unit, rows, out);
    if (breakdown->processes.list.count <= 1 || breakdown->pools.list.count > breakdown->processes.list.count)
        write_members("\nThread pools\n", "threads", &breakdown->pools, breakdown, unit, rows, out);
}

void write_idle_table(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out) {
    const struct breakdown *breakdown = &event->breakdown;
    for (uint32_t i = 0; i < breakdown->idle.list.count && i < rows; i++) {
        const struct group *group = &breakdown->idle.list.items[i];
        writer_printf(out, "%s%16s  %s", i ? "" : "\nIdle, and not counted above\n",
                      text_of_amount(group->amount.value, unit).text, breakdown_name(breakdown, group->name));
        if (group->members > 1)
            writer_printf(out, " (%" PRIu32 " threads)", group->members);
        writer_add_text(out, group->detail && group->name ? " in " : "");
        write_name(breakdown_name(breakdown, group->detail), "", NAME_WIDTH / 2, out);
    }
}

static void write_lines(const struct digest *digest, const struct listing *listing_or_null, uint32_t rows,
                        struct writer *out) {
    const struct method_detail *method = &digest->method;
    const uint64_t unit = digest->profile.events.items[method->event].unit;
    for (uint32_t i = 0; i < method->lines.list.count && i < rows; i++) {
        const struct group *line = &method->lines.list.items[i];
        const char *code =
            listing_line(listing_or_null, profile_text(&digest->profile, method->owner), line->name);
        if (i == 0)
            writer_printf(out, "\n%-5s %10s  %9s  %5s\n", "Lines", "total", "self", "line");
        write_amount(line->amount.value, method->whole, unit, out);
        while (code && isspace((unsigned char)*code))
            code++;
        writer_printf(out, "%9s  %5" PRIu32 "%s%s\n", text_of_amount(line->self, unit).text, line->name,
                      code ? "  " : "", code ? code : "");
    }
}

void write_method_tables(const struct digest *digest, const struct listing *listing_or_null, uint32_t rows,
                         struct writer *out) {
    const struct method_detail *method = &digest->method;
    const struct event *event = &digest->profile.events.items[method->event];
    writer_add_char(out, '\n');
    write_name(strings_get(&method->names, method->name), "", REPORT_WIDTH, out);
    write_amount(method->total.value, method->whole, event->unit, out);
    writer_printf(out, "of %s, with its callees\n", profile_text(&digest->profile, event->name));
    write_amount(method->self.value, method->whole, event->unit, out);
    writer_add_text(out, "in itself\n");
    const struct groups *const lists[] = {&method->callers, &method->callees, &method->matches};
    static const char *const headings[] = {"Callers", "Callees", "Other methods that match"};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const uint32_t first = lists[list] == &method->matches;
        if (first)
            write_lines(digest, listing_or_null, rows, out);
        for (uint32_t i = first; i < lists[list]->list.count && i < (first ? rows / 2 : rows); i++) {
            if (i == first)
                writer_printf(out, "\n%s\n", headings[list]);
            write_amount(lists[list]->list.items[i].amount.value, method->whole, event->unit, out);
            write_name(strings_get(&method->names, lists[list]->list.items[i].name), "", NAME_WIDTH, out);
        }
    }
}
