#include "agent/queries.h"

#include "source/cpu/cpu.h"

#include <inttypes.h>

void write_event_list(const struct sampling_settings *settings, FILE *out) {
    struct sampling_settings perf_only = *settings;
    perf_only.engine = ENGINE_PERF;
    struct source_info info;
    struct error ignored;
    fputs("Basic events:\n  cpu\n  alloc\n  lock\n  wall\n  itimer\n  ctimer\nJava method calls:\nPerf "
          "events:\n",
          out);
    if (cpu_source.check(NULL, &perf_only, &info, &ignored))
        fputs("  cpu-clock\n", out);
}

void write_metrics(const struct session *session_or_null, FILE *out) {
    const struct store *store = session_or_null ? session_or_null->recording->store : NULL;
    uint64_t samples = 0, lost = 0, overflowed = 0;
    for (unsigned event = 0; store && event < STORE_EVENTS; event++) {
        samples += store->totals[event].samples;
        lost += store->totals[event].lost;
        overflowed += store->totals[event].overflow.count;
    }
    fprintf(out, "mem_calltracestorage_kb %zu\n", store ? arena_bytes_used(&store->arena) / 1024 : 0);
    fprintf(out,
            "samples_total %" PRIu64 "\nsamples_skipped_total %" PRIu64
            "\ncalltracestorage_overflows_total %" PRIu64 "\n",
            samples, lost, overflowed);
}
