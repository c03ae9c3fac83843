#include "cli/push/http.h"

#include "base/version.h"
#include "cli/push/credentials.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_SECONDS = 10, MAX_RESPONSE_BYTES = 4 << 20 };

#define CURL_FUNCTIONS(EACH)                                                                                 \
    EACH(easy_init)                                                                                          \
    EACH(easy_cleanup)                                                                                       \
    EACH(easy_setopt)                                                                                        \
    EACH(easy_perform) EACH(easy_getinfo) EACH(easy_strerror) EACH(slist_append) EACH(slist_free_all)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define LOAD(name) &&(http->name = dlsym(library, "curl_" #name)) != NULL

struct http {
    CURL_FUNCTIONS(DECLARE)
    CURL *handle; /* keeps the connection */
    struct credentials credentials;
    const _Atomic bool *given_up;
    struct http_response *response;
    size_t received;
};

static size_t on_data(const char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    struct http *http = context;
    struct http_response *response = http->response;
    const size_t room = sizeof response->body - 1 - response->size, taken = size < room ? size : room;
    memcpy(response->body + response->size, bytes, taken);
    response->size += taken;
    return (http->received += size) <= MAX_RESPONSE_BYTES ? size : 0;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_receive, (void)received, (void)to_send, (void)sent;
    return *((const struct http *)context)->given_up;
}

/* By default, libcurl checks certificates and names, and follows no redirection. */
static void configure(struct http *http) {
    CURL *handle = http->handle;
    http->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    http->easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    http->easy_setopt(handle, CURLOPT_USERAGENT, "sonde/" SONDE_VERSION);
    http->easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
    http->easy_setopt(handle, CURLOPT_WRITEDATA, http);
    http->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    http->easy_setopt(handle, CURLOPT_XFERINFODATA, http);
    http->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    http->easy_setopt(handle, CURLOPT_USERPWD, http->credentials.basic_auth);
    if (http->credentials.ca_file)
        http->easy_setopt(handle, CURLOPT_CAINFO, http->credentials.ca_file);
}

static bool load(struct http *http, struct error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!(library CURL_FUNCTIONS(LOAD))) {
        fail(error, "--push needs libcurl (libcurl4 on Debian): %s", dlerror());
        return false;
    }
    return (http->handle = http->easy_init()) != NULL || fail_memory(error);
}

struct http *http_new(const _Atomic bool *given_up, struct error *error) {
    struct http *http = calloc(1, sizeof *http);
    if (!http)
        fail_memory(error);
    if (!http || !credentials_take(&http->credentials, error) || !load(http, error)) {
        http_free(http);
        return NULL;
    }
    http->given_up = given_up;
    configure(http);
    return http;
}

void http_free(struct http *http_or_null) {
    struct http *http = http_or_null;
    if (!http)
        return;
    if (http->handle)
        http->easy_cleanup(http->handle);
    credentials_clear(&http->credentials);
    free(http);
}

static bool add_lines(const struct http *http, struct curl_slist **list, const char *lines) {
    char *copy = strdup(lines), *rest;
    bool added = copy != NULL;
    for (char *line = copy ? strtok_r(copy, "\r\n", &rest) : NULL; added && line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        struct curl_slist *longer = http->slist_append(*list, line);
        added = longer != NULL;
        *list = added ? longer : *list;
    }
    free(copy);
    return added;
}

static void perform(struct http *http, const struct http_request *request, struct curl_slist *headers) {
    CURL *handle = http->handle;
    struct http_response *response = http->response;
    http->easy_setopt(handle, CURLOPT_URL, request->url);
    http->easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    http->easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    http->easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    const CURLcode result = http->easy_perform(handle);
    /* A status counts even if the body after it broke off: sending again would double what was accepted. */
    http->easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response->status);
    curl_off_t wait = 0;
    http->easy_getinfo(handle, CURLINFO_RETRY_AFTER, &wait);
    response->retry_after = wait > 0 ? (uint64_t)wait : 0;
    response->untrusted = result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
    /* Use libcurl's short message. Its longer ones can quote a proxy's address, which may contain a
     * password. */
    fail(&response->error, "%s", http->easy_strerror(result));
}

void http_post(struct http *http, const struct http_request *request, struct http_response *response) {
    *response = (struct http_response){0};
    http->response = response;
    http->received = 0;
    char *secret_headers = credentials_headers(&http->credentials, &response->error);
    if (!secret_headers)
        return;
    struct curl_slist *headers = NULL;
    if (add_lines(http, &headers, "Expect:") && add_lines(http, &headers, request->content_headers) &&
        add_lines(http, &headers, secret_headers))
        perform(http, request, headers);
    else
        fail_memory(&response->error);
    /* A server that rejects credentials may repeat them in a form that we cannot recognise, such as
     * base64. */
    const bool has_credentials = http->credentials.basic_auth || strchr(secret_headers, ':'),
               is_rejected = response->status == 401 || response->status == 403;
    response->holds_secret =
        (has_credentials && is_rejected) ||
        credentials_appear_in(&http->credentials, secret_headers, response->body, response->size);
    http->slist_free_all(headers);
    free(secret_headers);
}
