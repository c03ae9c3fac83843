/* What include/sonde.h and include/asprof.h declare. */
#include "agent/first_copy.h"
#include "include/asprof.h"
#include "include/sonde.h"
#include "native/loader.h"
#include "source/scopes.h"

#include <stdlib.h>

/* Callers may keep an error indefinitely, so each distinct message is stored once and never freed. */
static sonde_error_t intern_error(const struct error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct strings errors;
    pthread_mutex_lock(&lock);
    const char *text = strings_get(&errors, strings_add(&errors, error->text));
    pthread_mutex_unlock(&lock);
    return *text ? text : "Out of memory";
}

void sonde_init(void) {
}

sonde_error_t sonde_execute(const char *command, sonde_writer_t writer_or_null) {
    if (!command)
        return "The command is NULL";
    struct reply reply = {0};
    char *bytes = first_copy()->execute(NULL, command, &reply);
    if (!bytes)
        return intern_error(&reply.error);
    if (reply.output.buffer.size && writer_or_null)
        writer_or_null(bytes, reply.output.buffer.size);
    free(bytes);
    return NULL;
}

const char *sonde_error_str(sonde_error_t error) {
    return error;
}

sonde_scope sonde_label(const char *key, const char *value) {
    return scope_enter(0, scope_pair(key, value));
}

void sonde_label_end(sonde_scope scope) {
    scope_leave_own(scope);
}

/* first_copy compares texts, which is too slow for each span. */
static const struct span_functions *spans(void) {
    static const struct span_functions *_Atomic known;
    const struct span_functions *functions = atomic_load_explicit(&known, memory_order_relaxed);
    if (!functions)
        known = functions = first_copy()->spans;
    return functions;
}

sonde_span_scope sonde_span(const char *name, const uint8_t *trace_id_or_null,
                            const uint8_t *span_id_or_null) {
    return spans()->begin(0, scope_pair(LABEL_SPAN, name), trace_id_or_null, span_id_or_null);
}

void sonde_span_end(sonde_span_scope span) {
    spans()->end(span);
}

union context {
    sonde_context opaque;
    struct span_context inner;
};
_Static_assert(sizeof(sonde_context) == sizeof(struct span_context), "the header has the right size");

sonde_context sonde_context_current(void) {
    union context context;
    spans()->capture(0, &context.inner);
    return context.opaque;
}

sonde_context sonde_context_enter(const sonde_context *context) {
    union context saved;
    spans()->enter(0, &(union context){*context}.inner, &saved.inner);
    return saved.opaque;
}

void sonde_context_leave(const sonde_context *saved) {
    spans()->leave(0, &(union context){*saved}.inner);
}

sonde_thread_local_data *sonde_get_thread_local_data(void) {
    struct label_table *table = label_table_open();
    struct label_slot *slot = table ? label_table_own_slot(table) : NULL;
    return slot ? (void *)&slot->last_sample : NULL;
}

sonde_jfr_event_key sonde_register_jfr_event(const char *name) {
    return name && *name ? first_copy()->register_event(name) : -1;
}

sonde_error_t sonde_emit_jfr_event(sonde_jfr_event_key key, const uint8_t *data, size_t size) {
    struct error error;
    if (size > SONDE_MAX_JFR_EVENT_LENGTH)
        fail(&error, "A JFR event holds at most %d bytes", SONDE_MAX_JFR_EVENT_LENGTH);
    else if (size && !data)
        fail(&error, "The JFR event's data is NULL");
    else if (first_copy()->emit_event(key, data, size, &error))
        return NULL;
    return intern_error(&error);
}

#define SAME_AS_SONDE(name) __typeof__(asprof_##name) asprof_##name __attribute__((alias("sonde_" #name)))
SAME_AS_SONDE(init);
SAME_AS_SONDE(execute);
SAME_AS_SONDE(error_str);
SAME_AS_SONDE(register_jfr_event);
SAME_AS_SONDE(emit_jfr_event);

asprof_thread_local_data *asprof_get_thread_local_data(void) {
    return (void *)sonde_get_thread_local_data();
}

/* The first call may come from a forked child. */
__attribute__((constructor)) static void prepare_for_forks(void) {
    loader_watch_forks();
}
