/* A command, and where its answer and its profiles go. */
#pragma once
#include "sink/file_sink.h"
#include "sink/socket_sink.h"
#include "sink/text_sink.h"
#include "sink/window_sink.h"

enum request_origin {
    FROM_OPTIONS, /* -agentpath, or another tool's attach */
    FROM_CLI,
    FROM_CALL,    /* of the C or the Java interface */
    FROM_PRELOAD, /* the environment, which holds for the process's children too */
    FROM_LAUNCHER /* likewise, as set by a CLI that launched this process or an ancestor */
};

struct request {
    enum request_origin origin;
    struct options options;
    struct log log;
    struct sink *replies;  /* gets the answer, and later failures */
    struct sink *profiles; /* NULL if nobody wants one */
    bool in_descendant;    /* a preloaded child must leave the first process's output alone */
    char *folder;          /* of relative names; NULL for the working folder */
    struct launcher launcher;

    /* `replies` and `profiles` point into these. */
    struct file_sink file;
    struct socket_sink socket;
    struct log_sink to_log;
    struct memory_sink memory;

    struct window_sink window; /* has a path while a run keeps its window there */
};

/* With the default options, and replies to standard output. The caller owns the result, if not NULL. */
struct request *request_new(enum request_origin origin);
void request_free(struct request *request_or_null);

/* Logs from now on as its options say. */
bool request_open_log(struct request *request, struct error *error);

/* Each command ends with exactly one of these two. */
bool request_answer(struct request *request, const char *text, struct error *error);
void request_refuse(struct request *request, const struct error *error);

/* Lets the CLI or the caller go, once its run has started. A CLI's run then logs only if it has `log`. */
void request_detach(struct request *request);

/* For a preloaded run that goes on in a forked child. */
void request_enter_child(struct request *request);

/* Proves that the output file, if there is one for us to write, can be written. */
bool request_check_file(struct request *request, struct error *error);

/* For a run with `keep` whose pieces no CLI takes. Closing removes the file. */
struct sink *request_open_window(struct request *request);
void request_close_window(struct request *request);

/* Renames the output file, if it is a regular one, to the like of out.before-exec-123-1.html. */
void request_rename_file(const char *path);

static inline bool request_is_preloaded(const struct request *request) {
    return request->origin >= FROM_PRELOAD;
}

static inline bool request_writes_files(const struct request *request) {
    return request->profiles == &request->file.sink;
}

/* To a CLI that waits for the end of the command, or -1. */
static inline int request_channel(const struct request *request) {
    return request->replies == &request->socket.sink ? request->socket.channel.fd : -1;
}
