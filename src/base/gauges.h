/* The series that every run has, and the facts about a process and its machine. Files hold these names. */
#pragma once

/* The three loads are shares of all the machine's processors. GAUGE_THROTTLED and GAUGE_READY are
 * the time that was added since the previous point. */
enum gauge {
    GAUGE_USER_LOAD,
    GAUGE_SYSTEM_LOAD,
    GAUGE_MACHINE_LOAD,
    GAUGE_THROTTLED,
    GAUGE_READY,
    GAUGE_QUOTA,
    GAUGE_RESIDENT,
    GAUGE_HEAP_COMMITTED,
    GAUGE_HEAP_USED,
    GAUGES
};

enum { PARTS_PER_MILLION = 1000000 };

struct gauge_type {
    const char *name, *unit;
};
extern const struct gauge_type gauge_types[GAUGES];

/* GAUGES if none has that name. */
enum gauge gauge_named(const char *name);

#define FACT_JVM "JVM"
#define FACT_JVM_NAME "JVM name"
#define FACT_JVM_VERSION "JVM version"
#define FACT_JVM_ARGUMENTS "JVM arguments"
#define FACT_JVM_FLAGS "JVM flags"
#define FACT_JAVA_ARGUMENTS "Java arguments"
#define FACT_JVM_START "JVM start" /* in milliseconds since the epoch */
#define FACT_SYSTEM "system"
#define FACT_ARCHITECTURE "architecture"
#define FACT_PROCESSOR "processor"
#define FACT_PROCESSORS "processors"
#define FACT_PROPERTY "property " /* a prefix, followed by the property's key */
