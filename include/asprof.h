/* sonde's C interface under async-profiler's names. sonde.h describes each; this file does not need it, so
 * that it can be copied alone. Link with -lasyncProfiler or -lsonde. */
#ifndef ASPROF_H
#define ASPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASPROF_MAX_JFR_EVENT_LENGTH 2048

typedef const char *asprof_error_t;
typedef void (*asprof_writer_t)(const char *bytes, size_t size);
typedef int asprof_jfr_event_key;
typedef struct {
    volatile uint64_t sample_counter;
} asprof_thread_local_data;

#pragma GCC visibility push(default)
void asprof_init(void);
asprof_error_t asprof_execute(const char *command, asprof_writer_t writer_or_null);
const char *asprof_error_str(asprof_error_t error);
asprof_thread_local_data *asprof_get_thread_local_data(void);
asprof_jfr_event_key asprof_register_jfr_event(const char *name);
asprof_error_t asprof_emit_jfr_event(asprof_jfr_event_key key, const uint8_t *data, size_t size);
#pragma GCC visibility pop

/* For dlsym. */
typedef void (*asprof_init_t)(void);
typedef asprof_error_t (*asprof_execute_t)(const char *, asprof_writer_t);
typedef const char *(*asprof_error_str_t)(asprof_error_t);
typedef asprof_thread_local_data *(*asprof_get_thread_local_data_t)(void);
typedef asprof_jfr_event_key (*asprof_register_jfr_event_t)(const char *);
typedef asprof_error_t (*asprof_emit_jfr_event_t)(asprof_jfr_event_key, const uint8_t *, size_t);

#ifdef __cplusplus
}
#endif

#endif
