/* POST requests, by libcurl, which is loaded only for this. One thread at a time. */
#pragma once
#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct http;

struct http_request {
    char *url;
    char content_headers[128]; /* lines */
    char *body;
    size_t size;
};

struct http_response {
    long status;          /* 0 if there was no answer */
    bool untrusted;       /* the server's certificate is why */
    uint64_t retry_after; /* in seconds, or 0 */
    char body[4096];      /* its beginning, and a NUL */
    size_t size;
    bool holds_secret;  /* the body must not be shown */
    struct error error; /* why there was no answer */
};

/* The caller owns the result, if not NULL. A request is broken off within a second of `*given_up` being set.
 */
struct http *http_new(const _Atomic bool *given_up, struct error *error);
void http_free(struct http *http_or_null);

void http_post(struct http *http, const struct http_request *request, struct http_response *response);
