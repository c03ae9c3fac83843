/* Drives the sonde profiler from C or C++, with or without a JVM in the process. Link with -lsonde, or use
 * dlopen and the NAME_t types. Any thread may call any function, but not from a signal handler. */
#ifndef SONDE_H
#define SONDE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* NULL is success. An error stays valid for the life of the process. */
typedef const char *sonde_error_t;

/* Receives a reply. The reply has no NUL at its end, and is valid only during the call. */
typedef void (*sonde_writer_t)(const char *bytes, size_t size);

/* Optional: nothing has to be prepared before the other calls. */
void sonde_init(void);
typedef void (*sonde_init_t)(void);

/* Carries out an agent option string, such as "start,event=cpu" or "stop,file=out.html". The answer, or a
 * profile that has no file, goes to `writer_or_null` on the calling thread, once the command is over. */
sonde_error_t sonde_execute(const char *command, sonde_writer_t writer_or_null);
typedef sonde_error_t (*sonde_execute_t)(const char *command, sonde_writer_t writer_or_null);

/* The cause in words, or NULL for success. */
const char *sonde_error_str(sonde_error_t error);
typedef const char *(*sonde_error_str_t)(sonde_error_t error);

/* Labels */

typedef uint64_t sonde_scope;

/* The calling thread's samples carry this label until the scope ends. Until then, it hides any earlier value
 * of the same key. A NULL or empty value hides the earlier value and sets none. Both texts are UTF-8, and are
 * copied. */
sonde_scope sonde_label(const char *key, const char *value);
typedef sonde_scope (*sonde_label_t)(const char *key, const char *value);

/* Call once for each scope, on the thread that began it, and for the innermost first. */
void sonde_label_end(sonde_scope scope);
typedef void (*sonde_label_end_t)(sonde_scope scope);

/* Spans */

typedef uint64_t sonde_span_scope;

/* Times the calling thread's work until the span ends, and meanwhile gives its samples the label span=name.
 * The ids are 16 and 8 bytes, as in W3C's trace context. If both are NULL, the span inherits the ids of the
 * enclosing span. */
sonde_span_scope sonde_span(const char *name, const uint8_t *trace_id_or_null,
                            const uint8_t *span_id_or_null);
typedef sonde_span_scope (*sonde_span_t)(const char *name, const uint8_t *trace_id_or_null,
                                         const uint8_t *span_id_or_null);

/* Call once for each span, and for the innermost first. */
void sonde_span_end(sonde_span_scope span);
typedef void (*sonde_span_end_t)(sonde_span_scope span);

/* A thread's labels and span, to hand to another thread. It is a plain value, and needs no freeing. */
typedef struct {
    uint64_t opaque[12];
} sonde_context;

sonde_context sonde_context_current(void);
typedef sonde_context (*sonde_context_current_t)(void);

/* The calling thread works under that context, until it passes the result to sonde_context_leave. */
sonde_context sonde_context_enter(const sonde_context *context);
typedef sonde_context (*sonde_context_enter_t)(const sonde_context *context);

void sonde_context_leave(const sonde_context *saved);
typedef void (*sonde_context_leave_t)(const sonde_context *saved);

/* The rest follows async-profiler's unstable interface, and may change with it. */

typedef struct {
    /* When the thread was last sampled, in the ticks of the run's JFR file. It is 0 until the first sample
     * after the first call below, and rises with each. */
    volatile uint64_t sample_counter;
} sonde_thread_local_data;

/* Valid until the calling thread ends or forks. NULL if there is no memory for it. */
sonde_thread_local_data *sonde_get_thread_local_data(void);
typedef sonde_thread_local_data *(*sonde_get_thread_local_data_t)(void);

typedef int sonde_jfr_event_key;
#define SONDE_MAX_JFR_EVENT_LENGTH 2048

/* The same name always gives the same key. -1 if the name is NULL or empty, or 4,096 are taken. */
sonde_jfr_event_key sonde_register_jfr_event(const char *name);
typedef sonde_jfr_event_key (*sonde_register_jfr_event_t)(const char *name);

/* Copies the bytes into a profiler.UserEvent of the JFR output. It does nothing if no run is active. */
sonde_error_t sonde_emit_jfr_event(sonde_jfr_event_key key, const uint8_t *data, size_t size);
typedef sonde_error_t (*sonde_emit_jfr_event_t)(sonde_jfr_event_key key, const uint8_t *data, size_t size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
