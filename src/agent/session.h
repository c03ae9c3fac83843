/* The data since the last start, and the engines that feed it while a run is on. The caller serialises. */
#pragma once
#include "base/event_types.h"
#include "jvm/java.h"
#include "resolve/segment.h"
#include "resolve/timeline.h"
#include "source/source.h"

struct session {
    const struct java *java;
    struct segment *segment; /* the present one */
    struct sampling_settings settings;
    event_set events; /* that any of its runs recorded */
    struct run_description description;
    struct source_info infos[SOURCE_KINDS];
    struct perf_settings perf;       /* of the last run that had perf events */
    char recompiled[128];            /* the outcome of that option, or empty */
    const char *note;                /* static: why the last run ended early, or NULL */
    struct jfr_stream *finished_jfr; /* owned: the file in which the last run left every sample, or NULL */

    /* While running */
    struct recorder *recorder;
    struct source *sources[SOURCE_KINDS];
};

/* The caller owns the result, if not NULL, and frees it when it is not running. */
struct session *session_new(const struct java *java, const struct sampling_settings *settings,
                            struct error *error);
void session_free(struct session *session_or_null);

bool session_run(struct session *session, const struct sampling_settings *settings, struct error *error);
void session_pause(struct session *session);

/* The engines that follow memory go on doing so, until session_run with the same events, or session_pause. */
void session_pause_briefly(struct session *session);

/* The engines' upkeep, about ten times a second. */
void session_maintain(struct session *session);

/* With `keep`, makes the present segment the latest of the earlier ones, and frees the oldest. */
bool session_begin_slice_if_due(struct session *session);

/* Takes in the samples that the engines have been holding back. */
void session_flush(struct session *session);

/* Goes on with an empty segment, and gives the old one to the caller, or NULL. No sample falls between. */
struct segment *session_rotate(struct session *session, struct error *error);
