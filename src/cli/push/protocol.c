#include "cli/push/protocol.h"

#include "base/writer.h"
#include "format/gzip.h"
#include "format/proto/protobuf.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_QUOTED_BYTES = 200 };
enum { STATUS_CODE = 1, STATUS_MESSAGE };
enum { RESPONSE_PARTIAL_SUCCESS = 1 };
enum { PARTIAL_REJECTED = 1, PARTIAL_MESSAGE };

static const char *service_of(const pattern_list *labels) {
    for (uint32_t i = 0; i < labels->count; i++)
        if (label_names_service(labels->items[i]))
            return strchr(labels->items[i], '=') + 1;
    return "unknown_service";
}

/* Frees the message. */
static struct bytes gzipped(struct bytes message) {
    struct writer plain, packed = {0};
    const bool began = !message.out_of_memory && gzip_begin(&plain, &packed);
    if (began)
        writer_add(&plain, message.data, message.size);
    const bool ended = began && gzip_end(&plain);
    packed.buffer.out_of_memory |= !ended;
    free(message.data);
    return packed.buffer;
}

/* Pyroscope gets pprof, which unlike JFR gives it labels, and the true weight of each sample. */

static void write_escaped(const char *text, struct writer *out) {
    for (; *text; text++)
        writer_printf(out, isalnum((unsigned char)*text) || strchr("-._", *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
}

static bool has_java(const struct profile *profile) {
    for (uint32_t i = 1; i < profile->frames.count; i++)
        if (kind_is_java(profile->frames.items[i].kind))
            return true;
    return false;
}

/* The URL has no `format` parameter, since with one Pyroscope would not parse the body as a multipart
 * form. */
static char *pyroscope_url(const struct push_settings *push, const struct profile *profile) {
    struct writer url = {0}, *const out = &url;
    writer_printf(out, "%s?name=", push->url);
    write_escaped(service_of(&push->labels), out);
    write_escaped("{", out);
    for (uint32_t i = 0, written = 0; i < push->labels.count; i++) {
        if (!label_names_service(push->labels.items[i])) {
            write_escaped(written++ ? "," : "", out);
            write_escaped(push->labels.items[i], out);
        }
    }
    write_escaped("}", out);
    const uint64_t from = profile->times.start / SECOND, until = times_end(profile->times) / SECOND;
    writer_printf(out, "&from=%" PRIu64 "&until=%" PRIu64 "&spyName=%s", from,
                  until > from ? until : from + 1, has_java(profile) ? "javaspy" : "sonde");
    return writer_take_text(out);
}

static void begin_form_file(const char *boundary, const char *name, struct writer *out) {
    writer_printf(out, "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n\r\n",
                  boundary, name, name);
}

/* Pyroscope looks for words such as "mutex_" in a column's display name. Without any, that name is the kind.
 */
static void write_type_config(const struct profile_type *type, struct writer *out) {
    writer_printf(out, "{\"%s\":{\"display-name\":\"%s", type->column, type->kind);
    if (type->is_standard)
        writer_printf(out, "_%s", type->column);
    writer_add_text(out, "\"}}");
}

static bool pack_for_pyroscope(const struct options *options, const struct part *part,
                               struct http_request *request) {
    const struct proto_types types = profile_type_fields(&part->type);
    struct bytes message = {0};
    pprof_encode(&part->view, options->report.style, &types, &message);
    const struct bytes file = gzipped(message);
    if (file.out_of_memory) {
        free(file.data);
        return false;
    }
    char boundary[32]; /* a boundary that cannot occur in the file */
    snprintf(boundary, sizeof boundary, "sonde%016" PRIx64, (uint64_t)XXH3_64bits(file.data, file.size));
    snprintf(request->content_headers, sizeof request->content_headers,
             "Content-Type: multipart/form-data; boundary=%s", boundary);
    struct writer form = {0}, *const out = &form;
    begin_form_file(boundary, "profile", out);
    writer_add(out, file.data, file.size);
    free(file.data);
    writer_add_text(out, "\r\n");
    begin_form_file(boundary, "sample_type_config", out);
    write_type_config(&part->type, out);
    writer_printf(out, "\r\n--%s--\r\n", boundary);
    request->body = writer_take_text(out);
    request->size = form.buffer.size;
    request->url = pyroscope_url(&options->push, &part->view);
    return request->body && request->url;
}

static bool pack_for_otlp(const struct options *options, const struct part *part,
                          struct http_request *request) {
    const pattern_list *labels = &options->push.labels;
    char *service;
    if (asprintf(&service, "service.name=%s", service_of(labels)) < 0)
        return false;
    pattern_list resource = {0};
    bool listed = ARRAY_PUSH(&resource, service);
    for (uint32_t i = 0; listed && i < labels->count; i++)
        listed = label_names_service(labels->items[i]) || ARRAY_PUSH(&resource, labels->items[i]);
    const struct proto_types types = profile_type_fields(&part->type);
    struct bytes message = {0};
    otlp_encode(&part->view, options->report.style, &types, &resource, &message);
    free(resource.items);
    free(service);
    const struct bytes body = gzipped(message);
    *request = (struct http_request){strdup(options->push.url),
                                     "Content-Type: application/x-protobuf\nContent-Encoding: gzip",
                                     (char *)body.data, body.size};
    return listed && !body.out_of_memory && request->url;
}

bool protocol_pack(const struct options *options, const struct part *part, struct http_request *request,
                   struct error *error) {
    *request = (struct http_request){0};
    return (options->push.protocol == PUSH_OTLP ? pack_for_otlp : pack_for_pyroscope)(options, part,
                                                                                      request) ||
           fail_memory(error);
}

void protocol_clear(struct http_request *request) {
    free(request->url);
    free(request->body);
    *request = (struct http_request){0};
}

/* Answers */

static void explain(struct error *reason, const char *what, const struct http_response *response,
                    struct cursor words) {
    const size_t size = response->holds_secret ? 0 : cursor_left(&words);
    char *quoted =
        size ? text_to_utf8((const char *)words.at, size < MAX_QUOTED_BYTES ? size : MAX_QUOTED_BYTES) : NULL;
    if (quoted)
        text_make_one_line(quoted);
    fail(reason, "%s%s%s", what, quoted ? ": " : "", quoted ? quoted : "");
    free(quoted);
}

static struct cursor field_of(struct cursor message, unsigned id) {
    for (struct proto_field field; proto_next(&message, &field);)
        if (field.id == id)
            return field.body;
    return (struct cursor){0};
}

/* The Collector explains a failure in a google.rpc.Status, and Pyroscope in plain text. */
static struct cursor words_of_otlp_failure(struct cursor body) {
    const bool is_status = cursor_left(&body) && *body.at == STATUS_CODE << 3;
    return is_status ? field_of(body, STATUS_MESSAGE) : body;
}

/* What the server rejects in a 200 must not be sent again. */
static enum verdict judge_otlp_success(const struct http_response *response, struct cursor body,
                                       struct error *reason) {
    const struct cursor partial = field_of(body, RESPONSE_PARTIAL_SUCCESS),
                        message = field_of(partial, PARTIAL_MESSAGE);
    const uint64_t rejected = proto_number(partial, PARTIAL_REJECTED);
    char what[64];
    snprintf(what, sizeof what, "the server rejected %" PRIu64 " of its profiles", rejected);
    if (rejected || cursor_left(&message))
        explain(reason, rejected ? what : "the server warns", response, message);
    return rejected ? VERDICT_REFUSED : VERDICT_ACCEPTED;
}

enum verdict protocol_judge(const struct push_settings *settings, const struct http_response *response,
                            struct error *reason) {
    const long status = response->status;
    const bool is_otlp = settings->protocol == PUSH_OTLP;
    const struct cursor body = {(const uint8_t *)response->body,
                                (const uint8_t *)response->body + response->size, false};
    *reason->text = '\0';
    if (status < 200) {
        *reason = response->error;
        return response->untrusted ? VERDICT_REFUSED : VERDICT_AGAIN;
    }
    if (status < 300)
        return is_otlp ? judge_otlp_success(response, body, reason) : VERDICT_ACCEPTED;
    char what[64];
    snprintf(what, sizeof what, "the server answered %ld", status);
    explain(reason, what, response, is_otlp ? words_of_otlp_failure(body) : body);
    return status == 429 || (is_otlp ? status >= 502 && status <= 504 : status >= 500) ? VERDICT_AGAIN
                                                                                       : VERDICT_REFUSED;
}
