#include "outside/perf_records.h"

#include "base/array.h"
#include "base/clock.h"
#include "perf/counter.h"
#include "source/perf_registers.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 63 << 10 }; /* the kernel gives less when the rest of the record needs the room */

static bool can_open(struct perf_event_attr attributes) {
    attributes.disabled = true;
    const int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

static struct perf_event_attr attributes_for(const struct ring_plan *plan) {
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = plan->period.real,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = PERF_REGISTERS_WANTED,
        .sample_stack_user = STACK_BYTES,
        .exclude_kernel = plan->user_only,
        .exclude_user = plan->kernel_only,
        .exclude_callchain_kernel = !plan->kernel_frames || plan->user_only,
        .exclude_callchain_user = true,
        .inherit = true,
        .mmap = true,
        .mmap2 = true,
        .comm = true,
        .comm_exec = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

/* From Linux 5.13. */
static bool can_remove_on_exec(struct perf_event_attr clock) {
    clock.remove_on_exec = true;
    return can_open(clock);
}

bool records_choose_clock(struct perf_event_attr *clock, struct ring_plan *plan, struct error *error) {
    for (;;) {
        *clock = attributes_for(plan);
        if (can_open(*clock))
            return true;
        if (errno != EACCES || plan->user_only || plan->kernel_only)
            break;
        plan->user_only = true;
    }
    struct error cause;
    fail_errno(&cause, "they are not available");
    return fail(error,
                "A process that is not a JVM is sampled by perf events, and %s. Run sonde as root, set "
                "sysctl kernel.perf_event_paranoid=%d, or launch the program with: sonde -- COMMAND",
                cause.text, plan->kernel_only ? 1 : 2);
}

bool records_can_count_groups(void) {
    struct perf_event_attr attributes =
        attributes_for(&(struct ring_plan){.period = {SECOND, SECOND}, .user_only = true});
    attributes.sample_type |= PERF_SAMPLE_READ;
    return can_open(attributes);
}

struct perf_event_attr records_counter_attributes(const struct perf_event_attr *clock,
                                                  const struct perf_spec *spec, bool leads) {
    struct perf_event_attr attributes = perf_attributes(spec);
    attributes.sample_type = clock->sample_type | (spec->leader_samples ? PERF_SAMPLE_READ : 0);
    attributes.read_format = spec->leader_samples ? PERF_FORMAT_GROUP : 0;
    attributes.sample_regs_user = clock->sample_regs_user;
    attributes.sample_stack_user = clock->sample_stack_user;
    attributes.exclude_callchain_kernel = clock->exclude_callchain_kernel || spec->exclude_kernel;
    attributes.exclude_callchain_user = attributes.inherit = attributes.sample_id_all =
        attributes.use_clockid = true;
    attributes.clockid = clock->clockid;
    /* A symbol's address means nothing after an exec. */
    attributes.remove_on_exec = *spec->symbol && can_remove_on_exec(*clock);
    attributes.disabled = attributes.enable_on_exec = leads && clock->enable_on_exec;
    return attributes;
}

static void read_sample(const uint64_t *word, bool has_counts, struct perf_record *record) {
    record->sample.group_size = has_counts ? *word++ : 0;
    record->sample.counts = has_counts ? word : NULL;
    word += record->sample.group_size;
    record->sample.kernel_depth = *word++;
    record->sample.kernel = word;
    word += record->sample.kernel_depth;
    const uint64_t abi = *word++;
    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (size_t i = 0; i < COUNT_OF(perf_register_order); i++)
        record->sample.registers.value[perf_register_order[i]] = *word++;
    record->sample.registers.interrupted = true;
    const uint64_t room = *word++, copied = room ? word[room / sizeof *word] : 0,
                   sp = record->sample.registers.value[DWARF_SP];
    record->sample.stack = (struct stack_memory){sp, sp + copied, (uintptr_t)word - sp};
    record->sample.stack_goes_on = room && copied == room;
}

bool records_read(const struct idmap *event_by_id, const struct perf_event_header *header,
                  struct perf_record *record) {
    const bool is_sample = header->type == PERF_RECORD_SAMPLE;
    const struct stamp *stamp = is_sample ? (const void *)(header + 1)
                                          : (const struct stamp *)((const char *)header + header->size) - 1;
    *record = (struct perf_record){
        .pid = stamp->pid, .tid = stamp->tid, .time = stamp->time, .id = stamp->id, .cpu = stamp->cpu};
    uint32_t event = 0;
    idmap_get(event_by_id, stamp->id, &event);
    record->event = event % HAS_GROUP_COUNTS;
    const uint64_t *word = (const uint64_t *)(header + 1);
    const int32_t *id = (const int32_t *)word;
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        read_sample((const uint64_t *)(stamp + 1), event & HAS_GROUP_COUNTS, record);
        return true;
    case PERF_RECORD_MMAP2: /* ids, address, length, offset, device, inode, generation, flags, path */
        record->kind = RECORD_MAPPING;
        record->mapping = (struct mapping){word[1], word[1] + word[2],      word[3],
                                           word[5], (const char *)&word[8], .is_code = true};
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: /* pid, its parent, tid, its parent */
        if (header->type == PERF_RECORD_FORK && id[0] != id[1]) {
            record->kind = RECORD_FORK;
            record->pid = id[1];
            record->tid = id[3];
            record->child = id[0];
            return true;
        }
        record->kind = header->type == PERF_RECORD_FORK ? RECORD_THREAD : RECORD_THREAD_END;
        record->pid = id[0];
        record->tid = id[2];
        record->parent_tid = id[3];
        return true;
    case PERF_RECORD_COMM:
        record->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
        record->tid = id[1];
        record->name = (const char *)&word[1];
        return true;
    case PERF_RECORD_LOST:
        record->kind = RECORD_LOSS;
        record->lost = word[1];
        return true;
    default:
        return false;
    }
}

/* A sample ends with the size of the room, the room, and how much of that is filled. A word of room stays
 * empty, since a full one means that the stack goes on. */
void records_append(struct bytes *to, const struct perf_event_header *header,
                    const struct perf_record *record) {
    const struct stack_memory *stack = &record->sample.stack;
    if (record->kind != RECORD_SAMPLE || stack->high == stack->low || record->sample.stack_goes_on) {
        bytes_add(to, header, header->size);
        return;
    }
    const char *copy = (const char *)(stack->low + stack->shift), *fields = (const char *)(header + 1);
    const uint64_t filled = stack->high - stack->low, room = (filled / sizeof room + 1) * sizeof room;
    const size_t fields_size = (size_t)(copy - fields) - sizeof room;
    struct perf_event_header shorter = *header;
    shorter.size = (uint16_t)(sizeof shorter + fields_size + sizeof room + room + sizeof filled);
    bytes_add(to, &shorter, sizeof shorter);
    bytes_add(to, fields, fields_size);
    bytes_add(to, &room, sizeof room);
    bytes_add(to, copy, room);
    bytes_add(to, &filled, sizeof filled);
}
