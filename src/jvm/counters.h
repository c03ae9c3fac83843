/* The JVM's own performance counters, in its memory. With -XX:-UsePerfData there are none. */
#pragma once
#include "base/perf_data.h"
#include "jvm/hotspot.h"

/* Both functions need the peek guard. The counters stay valid for the life of the process. */
struct perf_data jvm_counters(const struct hotspot *vm);

struct heap_sizes {
    uint64_t committed, used; /* 0 if unknown */
};
struct heap_sizes jvm_heap_sizes(const struct hotspot *vm);
