/* Builds the request for a part and interprets the response, for Pyroscope's protocol and for OTLP. */
#pragma once
#include "cli/push/http.h"
#include "cli/push/parts.h"

/* Clear the request afterwards, also on failure. */
bool protocol_pack(const struct options *options, const struct part *part, struct http_request *request,
                   struct error *error);
void protocol_clear(struct http_request *request);

enum verdict { VERDICT_ACCEPTED, VERDICT_AGAIN, VERDICT_REFUSED };

/* `reason` is empty only if the part was accepted without a warning. */
enum verdict protocol_judge(const struct push_settings *settings, const struct http_response *response,
                            struct error *reason);
