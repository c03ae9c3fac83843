#include "perf/names.h"

#include "base/array.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <stdio.h>

const char *const tool_event_names[TOOL_EVENTS] = {"duration_time", "user_time", "system_time"};

static const struct named {
    const char *names;
    uint32_t type, config;
} named[] = {
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
    {"context-switches cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"cycles cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch-instructions branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES},
    {"stalled-cycles-frontend idle-cycles-frontend", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend idle-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
    {"ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES},
};

/* A cache event is CACHE[-OPERATION][-RESULT]. Each list is in the order of the kernel's numbers. */
static const char *const caches[] = {"L1-dcache l1-d l1d L1-data",
                                     "L1-icache l1-i l1i L1-instruction",
                                     "LLC L2",
                                     "dTLB d-tlb Data-TLB",
                                     "iTLB i-tlb Instruction-TLB",
                                     "branch bpu btb bpc",
                                     "node"};
static const char *const operations[] = {"load loads read", "store stores write",
                                         "prefetch prefetches speculative-read speculative-load"};
static const char *const results[] = {"refs Reference ops access", "misses miss"};

static bool cache_has(uint32_t cache, uint32_t operation) {
    if (cache == PERF_COUNT_HW_CACHE_L1I)
        return operation != PERF_COUNT_HW_CACHE_OP_WRITE;
    return operation == PERF_COUNT_HW_CACHE_OP_READ ||
           (cache != PERF_COUNT_HW_CACHE_ITLB && cache != PERF_COUNT_HW_CACHE_BPU);
}

/* Steps over a word of one of the lists, and the dash after it. */
static bool take_word(const char **at, const char *const lists[], size_t count, uint32_t *index) {
    for (uint32_t i = 0; i < count; i++) {
        for (const char *word = lists[i]; *word; word += *word == ' ') {
            const size_t size = strcspn(word, " ");
            if (strncmp(*at, word, size) == 0 && (!(*at)[size] || ((*at)[size] == '-' && (*at)[size + 1]))) {
                *at += size + ((*at)[size] == '-');
                *index = i;
                return true;
            }
            word += size;
        }
    }
    return false;
}

static bool cache_code(const char *name, struct perf_code *code) {
    uint32_t cache, operation = 0, result = 0;
    if (!take_word(&name, caches, COUNT_OF(caches), &cache))
        return false;
    take_word(&name, operations, COUNT_OF(operations), &operation);
    take_word(&name, results, COUNT_OF(results), &result);
    if (*name || !cache_has(cache, operation))
        return false;
    *code = (struct perf_code){PERF_TYPE_HW_CACHE, {cache | operation << 8 | result << 16}};
    return true;
}

bool perf_code_named(const char *name, struct perf_code *code) {
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (list_has_word(named[i].names, name)) {
            *code = (struct perf_code){named[i].type, {named[i].config}};
            return true;
        }
    }
    return cache_code(name, code);
}

bool perf_is_of_core(const struct perf_code *code) {
    return code->type == PERF_TYPE_HARDWARE || code->type == PERF_TYPE_HW_CACHE ||
           code->type == PERF_TYPE_RAW;
}

enum tool_event tool_event_named(const char *name) {
    enum tool_event tool = 0;
    while (tool < TOOL_EVENTS && strcmp(name, tool_event_names[tool]) != 0)
        tool++;
    return tool;
}

void perf_each_name(void (*visit)(const char *name, void *context), void *context) {
    static const char *const endings[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    char name[64];
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(named[i].names, " "), named[i].names);
        visit(name, context);
    }
    for (uint32_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (uint32_t i = 0; i < 2 * COUNT_OF(endings); i++) {
            snprintf(name, sizeof name, "%.*s-%s", (int)strcspn(caches[cache], " "), caches[cache],
                     endings[i / 2][i % 2]);
            if (cache_has(cache, i / 2))
                visit(name, context);
        }
    }
}

static void offer_name(const char *name, void *nearest) {
    nearest_offer(nearest, name);
}

void perf_offer_names(struct nearest *nearest) {
    nearest_offer_words(nearest, OWN_EVENT_NAMES);
    perf_each_name(offer_name, nearest);
    for (size_t i = 0; i < COUNT_OF(named); i++)
        nearest_offer_words(nearest, named[i].names);
    for (enum tool_event tool = 0; tool < TOOL_EVENTS; tool++)
        nearest_offer(nearest, tool_event_names[tool]);
}
