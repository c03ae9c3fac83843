#include "format/jfr/schema.h"

#include "profile/strings.h"

#include <stdio.h>
#include <stdlib.h>

const char *const jfr_frame_type_names[JFR_FRAME_TYPE_COUNT] = {
    "Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled"};
const char *const jfr_state_names[JFR_STATE_COUNT] = {"STATE_DEFAULT", "STATE_RUNNABLE", "STATE_SLEEPING"};

enum form {
    PLAIN,
    POOLED,
    LIST,
    INSTANT,
    EPOCH_MILLISECONDS,
    TICKS,
    NANOSECONDS,
    BYTES,
    MILLISECONDS,
    SHARE,
    FORM_COUNT
};

static const struct annotation {
    enum jfr_type type;
    const char *value;
} annotations[FORM_COUNT] = {
    [INSTANT] = {JFR_TIMESTAMP, "TICKS"}, [EPOCH_MILLISECONDS] = {JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"},
    [TICKS] = {JFR_TIMESPAN, "TICKS"},    [NANOSECONDS] = {JFR_TIMESPAN, "NANOSECONDS"},
    [BYTES] = {JFR_DATA_AMOUNT, "BYTES"}, [MILLISECONDS] = {JFR_TIMESPAN, "MILLISECONDS"},
    [SHARE] = {JFR_PERCENTAGE, NULL},
};

struct field {
    const char *name;
    enum jfr_type type;
    enum form form;
};

enum { MAX_FIELDS = 21 };

// clang-format off
#define START {"startTime", JFR_LONG, INSTANT}
#define STACK {"stackTrace", JFR_STACK_TRACE, POOLED}
#define SAMPLE START, {"sampledThread", JFR_THREAD, POOLED}, STACK, {"state", JFR_THREAD_STATE, POOLED}
#define OBJECT START, {"eventThread", JFR_THREAD, POOLED}, STACK, {"objectClass", JFR_CLASS, POOLED}, {"allocationSize", JFR_LONG, BYTES}
#define BLOCK START, {"eventThread", JFR_THREAD, POOLED}, STACK, {"address", JFR_LONG, PLAIN}
#define TEXT(name) {name, JFR_STRING, PLAIN}
#define INT(name) {name, JFR_INT, PLAIN}
#define LONG(name) {name, JFR_LONG, PLAIN}
#define SIZE(name) {name, JFR_LONG, BYTES}
#define WAIT START, {"duration", JFR_LONG, TICKS}, {"eventThread", JFR_THREAD, POOLED}, STACK

/* async-profiler's reader takes the fields by position, so only the sonde.* events may gain any.
 * The jfr tool cannot print an event that has a list. */
static const struct type {
    const char *name;
    struct field fields[MAX_FIELDS];
} types[JFR_TYPE_COUNT] = {
    [JFR_BOOLEAN] = {.name = "boolean"},
    [JFR_BYTE] = {.name = "byte"},
    [JFR_FLOAT] = {.name = "float"},
    [JFR_SHORT] = {.name = "short"},
    [JFR_INT] = {.name = "int"},
    [JFR_LONG] = {.name = "long"},
    [JFR_STRING] = {.name = "java.lang.String"},
    [JFR_CLASS] = {"java.lang.Class", {{"classLoader", JFR_CLASS_LOADER, POOLED}, {"name", JFR_SYMBOL, POOLED}, {"package", JFR_PACKAGE, POOLED}, {"modifiers", JFR_INT, PLAIN}}},
    [JFR_THREAD] = {"java.lang.Thread", {{"osName", JFR_STRING, PLAIN}, {"osThreadId", JFR_LONG, PLAIN}, {"javaName", JFR_STRING, PLAIN}, {"javaThreadId", JFR_LONG, PLAIN}}},
    [JFR_CLASS_LOADER] = {"jdk.types.ClassLoader", {{"type", JFR_CLASS, POOLED}, {"name", JFR_SYMBOL, POOLED}}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", {{"description", JFR_STRING, PLAIN}}},
    [JFR_THREAD_STATE] = {"jdk.types.ThreadState", {{"name", JFR_STRING, PLAIN}}},
    [JFR_STACK_TRACE] = {"jdk.types.StackTrace", {{"truncated", JFR_BOOLEAN, PLAIN}, {"frames", JFR_STACK_FRAME, LIST}}},
    [JFR_STACK_FRAME] = {"jdk.types.StackFrame", {{"method", JFR_METHOD, POOLED}, {"lineNumber", JFR_INT, PLAIN}, {"bytecodeIndex", JFR_INT, PLAIN}, {"type", JFR_FRAME_TYPE, POOLED}}},
    [JFR_METHOD] = {"jdk.types.Method", {{"type", JFR_CLASS, POOLED}, {"name", JFR_SYMBOL, POOLED}, {"descriptor", JFR_SYMBOL, POOLED}, {"modifiers", JFR_INT, PLAIN}, {"hidden", JFR_BOOLEAN, PLAIN}}},
    [JFR_PACKAGE] = {"jdk.types.Package", {{"name", JFR_SYMBOL, POOLED}}},
    [JFR_SYMBOL] = {"jdk.types.Symbol", {{"string", JFR_STRING, PLAIN}}},
    [JFR_USER_EVENT_TYPE] = {"profiler.types.UserEventType", {{"name", JFR_STRING, PLAIN}}},
    [JFR_LOG_LEVEL] = {"profiler.types.LogLevel", {{"name", JFR_STRING, PLAIN}}},
    [JFR_GC_WHEN] = {"jdk.types.GCWhen", {TEXT("when")}},
    [JFR_VIRTUAL_SPACE] = {"jdk.types.VirtualSpace", {LONG("start"), LONG("committedEnd"), SIZE("committedSize"), LONG("reservedEnd"), SIZE("reservedSize")}},
    [JFR_CONTENT_TYPE] = {.name = "jdk.jfr.ContentType"},
    [JFR_LABEL_OF_TYPE] = {"jdk.jfr.Label", {TEXT("value")}},
    [JFR_CATEGORY] = {"jdk.jfr.Category", {{"value", JFR_STRING, LIST}}},
    [JFR_PERCENTAGE] = {.name = "jdk.jfr.Percentage"},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", {{"value", JFR_STRING, PLAIN}}},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", {{"value", JFR_STRING, PLAIN}}},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", {{"value", JFR_STRING, PLAIN}}},
    [JFR_EXECUTION_SAMPLE] = {"jdk.ExecutionSample", {SAMPLE}},
    [JFR_WALL_SAMPLE] = {"profiler.WallClockSample", {SAMPLE, {"samples", JFR_INT, PLAIN}, {"timeSpan", JFR_LONG, TICKS}}},
    [JFR_COUNTER_SAMPLE] = {"sonde.CounterSample", {SAMPLE}},
    [JFR_ALLOCATION] = {"jdk.ObjectAllocationInNewTLAB", {OBJECT, {"tlabSize", JFR_LONG, BYTES}}},
    [JFR_ALLOCATION_OUTSIDE_TLAB] = {"jdk.ObjectAllocationOutsideTLAB", {OBJECT}},
    [JFR_LIVE_OBJECT] = {"profiler.LiveObject", {OBJECT, {"allocationTime", JFR_LONG, INSTANT}}},
    [JFR_MONITOR_ENTER] = {"jdk.JavaMonitorEnter", {WAIT, {"monitorClass", JFR_CLASS, POOLED}, {"previousOwner", JFR_THREAD, POOLED}, {"address", JFR_LONG, PLAIN}}},
    [JFR_THREAD_PARK] = {"jdk.ThreadPark", {WAIT, {"parkedClass", JFR_CLASS, POOLED}, {"timeout", JFR_LONG, NANOSECONDS}, {"until", JFR_LONG, EPOCH_MILLISECONDS}, {"address", JFR_LONG, PLAIN}}},
    [JFR_SETTING] = {"jdk.ActiveSetting", {START, {"id", JFR_LONG, PLAIN}, {"name", JFR_STRING, PLAIN}, {"value", JFR_STRING, PLAIN}}},
    [JFR_RUN] = {"sonde.Run", {START, {"version", JFR_INT, PLAIN}, {"cpuTime", JFR_LONG, NANOSECONDS}, {"finished", JFR_BOOLEAN, PLAIN}, {"stoppedTime", JFR_LONG, NANOSECONDS}}},
    [JFR_NOTE] = {"sonde.Note", {START, {"text", JFR_STRING, PLAIN}}},
    [JFR_SOURCE] = {"sonde.Source", {START, {"name", JFR_STRING, PLAIN}, {"engine", JFR_STRING, PLAIN}, {"unit", JFR_STRING, PLAIN}, {"askedInterval", JFR_LONG, PLAIN}, {"interval", JFR_LONG, PLAIN}, {"lost", JFR_LONG, PLAIN}}},
    [JFR_LABEL] = {"sonde.Label", {START, {"key", JFR_STRING, PLAIN}, {"value", JFR_STRING, PLAIN}}},
    [JFR_DETAIL] = {"sonde.SampleDetail", {START, {"source", JFR_INT, PLAIN}, {"samples", JFR_LONG, PLAIN}, {"weight", JFR_LONG, PLAIN}, {"timed", JFR_BOOLEAN, PLAIN}, {"state", JFR_STRING, PLAIN}, {"holder", JFR_THREAD, POOLED}}},
    [JFR_USER_EVENT] = {"profiler.UserEvent", {START, {"eventThread", JFR_THREAD, POOLED}, {"type", JFR_USER_EVENT_TYPE, POOLED}, {"data", JFR_STRING, PLAIN}}},
    [JFR_INTERVAL] = {"sonde.Interval", {WAIT, {"holder", JFR_THREAD, POOLED}, {"kind", JFR_STRING, POOLED}, {"name", JFR_STRING, POOLED}, {"cpuTime", JFR_LONG, NANOSECONDS}}},
    [JFR_SERIES_POINT] = {"sonde.SeriesPoint", {START, {"eventThread", JFR_THREAD, POOLED}, {"value", JFR_LONG, PLAIN}, {"name", JFR_STRING, PLAIN}, {"unit", JFR_STRING, PLAIN}}},
    [JFR_FACT] = {"sonde.Fact", {START, {"key", JFR_STRING, PLAIN}, {"value", JFR_STRING, PLAIN}}},
    [JFR_MALLOC] = {"profiler.Malloc", {BLOCK, {"size", JFR_LONG, BYTES}}},
    [JFR_FREE] = {"profiler.Free", {BLOCK}},
    [JFR_METHOD_TRACE] = {"jdk.MethodTrace", {WAIT, {"method", JFR_METHOD, POOLED}}},
    [JFR_SPAN] = {"profiler.Span", {START, {"duration", JFR_LONG, TICKS}, {"eventThread", JFR_THREAD, POOLED}, {"tag", JFR_STRING, POOLED}}},
    [JFR_DURATIONS] = {"sonde.Durations", {START, {"kind", JFR_STRING, POOLED}, {"name", JFR_STRING, POOLED}, {"outcome", JFR_INT, PLAIN}, {"value", JFR_LONG, NANOSECONDS}, {"samples", JFR_LONG, PLAIN}}},
    [JFR_NATIVE_LOCK] = {"profiler.NativeLock", {WAIT, LONG("address")}},
    [JFR_WINDOW] = {"profiler.Window", {START, {"duration", JFR_LONG, TICKS}, {"eventThread", JFR_THREAD, POOLED}}},
    /* jfr view finds it by the last part of its name. Other readers match the whole name, and so do not count
     * the bytes twice. */
    [JFR_ALLOCATION_FOR_VIEWS] = {"sonde.ObjectAllocationSample", {START, {"eventThread", JFR_THREAD, POOLED}, STACK, {"objectClass", JFR_CLASS, POOLED}, SIZE("weight")}},
    [JFR_GC_PAUSE] = {"jdk.GCPhasePause", {START, {"duration", JFR_LONG, TICKS}, {"eventThread", JFR_THREAD, POOLED}, INT("gcId"), TEXT("name")}},
    [JFR_RECORDING] = {"jdk.ActiveRecording", {START, LONG("id"), TEXT("name"), TEXT("destination"), {"maxAge", JFR_LONG, MILLISECONDS}, SIZE("maxSize"), {"recordingStart", JFR_LONG, EPOCH_MILLISECONDS}, {"recordingDuration", JFR_LONG, MILLISECONDS}}},
    [JFR_OS_INFORMATION] = {"jdk.OSInformation", {START, TEXT("osVersion")}},
    [JFR_CPU_INFORMATION] = {"jdk.CPUInformation", {START, TEXT("cpu"), TEXT("description"), INT("sockets"), INT("cores"), INT("hwThreads")}},
    [JFR_JVM_INFORMATION] = {"jdk.JVMInformation", {START, TEXT("jvmName"), TEXT("jvmVersion"), TEXT("jvmArguments"), TEXT("jvmFlags"), TEXT("javaArguments"), {"jvmStartTime", JFR_LONG, EPOCH_MILLISECONDS}, LONG("pid")}},
    [JFR_PROPERTY] = {"jdk.InitialSystemProperty", {START, TEXT("key"), TEXT("value")}},
    [JFR_LIBRARY] = {"jdk.NativeLibrary", {START, TEXT("name"), LONG("baseAddress"), LONG("topAddress")}},
    [JFR_CPU_LOAD] = {"jdk.CPULoad", {START, {"jvmUser", JFR_FLOAT, SHARE}, {"jvmSystem", JFR_FLOAT, SHARE}, {"machineTotal", JFR_FLOAT, SHARE}}},
    [JFR_HEAP_SUMMARY] = {"jdk.GCHeapSummary", {START, INT("gcId"), {"when", JFR_GC_WHEN, POOLED}, {"heapSpace", JFR_VIRTUAL_SPACE, PLAIN}, SIZE("heapUsed")}},
    [JFR_LOG] = {"profiler.Log", {START, {"level", JFR_LOG_LEVEL, POOLED}, TEXT("message")}},
    [JFR_PROCESS_SAMPLE] = {"profiler.ProcessSample", {START, INT("pid"), INT("ppid"), TEXT("name"), TEXT("cmdLine"), INT("uid"), {"state", JFR_BYTE, PLAIN}, {"processStartTime", JFR_LONG, EPOCH_MILLISECONDS},
        {"cpuUser", JFR_FLOAT, PLAIN}, {"cpuSystem", JFR_FLOAT, PLAIN}, {"cpuPercent", JFR_FLOAT, SHARE}, INT("threads"), SIZE("vmSize"), SIZE("vmRss"), SIZE("rssAnon"), SIZE("rssFiles"), SIZE("rssShmem"),
        LONG("minorFaults"), LONG("majorFaults"), SIZE("ioRead"), SIZE("ioWrite")}},
};
// clang-format on

const char *jfr_type_name(enum jfr_type type) {
    return types[type].name;
}

enum jfr_type jfr_type_named(const char *name_or_null) {
    for (enum jfr_type type = JFR_EXECUTION_SAMPLE; name_or_null && type < JFR_TYPE_COUNT; type++)
        if (strcmp(types[type].name, name_or_null) == 0)
            return type;
    return JFR_COUNTER_SAMPLE;
}

/* A tree of elements, each a name, its attributes and its children, with each text given as an index in a
 * table of strings. */
struct document {
    struct strings strings;
    struct bytes tree;
};

static void add_word(struct document *document, const char *word) {
    bytes_add_varint(&document->tree, strings_add(&document->strings, word) - 1);
}

/* `attributes` alternates names and values. Those with a NULL value are left out. */
static void add_element(struct document *document, const char *name, const char *const *attributes,
                        size_t words, size_t children) {
    size_t present = 0;
    for (size_t i = 0; i < words; i += 2)
        present += attributes[i + 1] != NULL;
    add_word(document, name);
    bytes_add_varint(&document->tree, present);
    for (size_t i = 0; i < words; i += 2) {
        if (attributes[i + 1]) {
            add_word(document, attributes[i]);
            add_word(document, attributes[i + 1]);
        }
    }
    bytes_add_varint(&document->tree, children);
}

#define ADD_ELEMENT(document, name, children, ...)                                                           \
    add_element(document, name, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})),    \
                children)

struct decimal {
    char text[12];
};

static struct decimal decimal(uint32_t type) {
    struct decimal id;
    snprintf(id.text, sizeof id.text, "%u", (unsigned)type);
    return id;
}

static void add_annotation(struct document *document, struct annotation annotation) {
    const struct decimal id = decimal(annotation.type);
    ADD_ELEMENT(document, "annotation", 0, "class", id.text, "value", annotation.value);
}

/* "GCPhasePause" is labelled "GC Phase Pause", and "startTime" is "Start Time". */
static void add_label(struct document *document, const char *name) {
    char label[96], *out = label;
    const char *first = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    for (const char *at = first; *at; at++) {
        const bool is_capital = *at < 'a';
        if (at > first && is_capital && (at[-1] >= 'a' || at[1] >= 'a'))
            *out++ = ' ';
        *out++ = (char)(at == first && !is_capital ? *at - 'a' + 'A' : *at);
    }
    *out = '\0';
    add_annotation(document, (struct annotation){JFR_LABEL_OF_TYPE, label});
}

static void add_category(struct document *document, enum jfr_type type) {
    const bool is_of_system = type == JFR_OS_INFORMATION || type == JFR_CPU_INFORMATION ||
                              type == JFR_CPU_LOAD || type == JFR_PROCESS_SAMPLE,
               is_of_jvm = type == JFR_GC_PAUSE || type == JFR_HEAP_SUMMARY ||
                           (type >= JFR_JVM_INFORMATION && type <= JFR_LIBRARY);
    const struct decimal id = decimal(JFR_CATEGORY);
    ADD_ELEMENT(document, "annotation", 0, "class", id.text, "value-0",
                is_of_system                                   ? "Operating System"
                : is_of_jvm                                    ? "Java Virtual Machine"
                : type == JFR_SETTING || type == JFR_RECORDING ? "Flight Recorder"
                : strncmp(types[type].name, "jdk.", 4) == 0    ? "Java Application"
                                                               : "Profiler");
}

static void add_field(struct document *document, const struct field *field, bool has_label) {
    const struct annotation *annotation = &annotations[field->form];
    const struct decimal id = decimal(field->type);
    ADD_ELEMENT(document, "field", (size_t)(annotation->type != 0) + has_label, "name", field->name, "class",
                id.text, "constantPool", field->form == POOLED ? "true" : NULL, "dimension",
                field->form == LIST ? "1" : NULL);
    if (has_label)
        add_label(document, field->name);
    if (annotation->type)
        add_annotation(document, *annotation);
}

static void add_type(struct document *document, enum jfr_type type, uint32_t id_offset) {
    const bool is_event = type >= JFR_EXECUTION_SAMPLE, is_annotation = type >= JFR_CONTENT_TYPE && !is_event,
               is_unit = is_annotation && type >= JFR_PERCENTAGE,
               is_simple = type == JFR_FRAME_TYPE || type == JFR_THREAD_STATE ||
                           (type >= JFR_SYMBOL && type <= JFR_GC_WHEN);
    const char *super_type = is_annotation ? "java.lang.annotation.Annotation" : NULL;
    const struct decimal id = decimal(type + (is_event ? id_offset : 0));
    size_t fields = 0;
    while (fields < MAX_FIELDS && types[type].fields[fields].name)
        fields++;
    ADD_ELEMENT(document, "class", fields + (is_event ? 2 : is_unit), "name", types[type].name, "id", id.text,
                "superType", is_event ? "jdk.jfr.Event" : super_type, "simpleType",
                is_simple ? "true" : NULL);
    if (is_unit)
        add_annotation(document, (struct annotation){.type = JFR_CONTENT_TYPE});
    if (is_event) {
        add_label(document, types[type].name);
        add_category(document, type);
    }
    for (size_t i = 0; i < fields; i++)
        add_field(document, &types[type].fields[i], !is_annotation);
}

void jfr_add_metadata(struct bytes *out, uint64_t time, uint32_t id_offset) {
    /* If a chunk has the same metadata id as the one before, the JDK reuses the earlier types. So our id must
     * differ from every other writer's. */
    enum { METADATA_ID = 0x50de0000 + JFR_TYPE_COUNT };
    struct document document = {0};
    add_element(&document, "root", NULL, 0, 2);
    add_element(&document, "metadata", NULL, 0, JFR_TYPE_COUNT - JFR_BOOLEAN);
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_TYPE_COUNT; type++)
        add_type(&document, type, id_offset);
    ADD_ELEMENT(&document, "region", 0, "locale", "en_US", "gmtOffset", "0");

    const size_t start = jfr_begin_event(out, JFR_METADATA, time);
    bytes_add_varint(out, 0); /* its duration */
    bytes_add_varint(out, METADATA_ID + id_offset);
    bytes_add_varint(out, document.strings.texts.count);
    for (uint32_t i = 1; i < strings_end(&document.strings); i++)
        jfr_add_string(out, strings_get(&document.strings, i), strlen(strings_get(&document.strings, i)));
    bytes_add(out, document.tree.data, document.tree.size);
    jfr_end_event(out, start);
    out->out_of_memory |= document.tree.out_of_memory || document.strings.out_of_memory;
    strings_clear(&document.strings);
    free(document.tree.data);
}
