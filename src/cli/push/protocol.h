/* What Pyroscope's protocol and OTLP each ask for: the request for a part, and the sense of an answer. */
#pragma once
#include "cli/push/http.h"
#include "cli/push/parts.h"

/* Clear the request either way. */
bool protocol_pack(const struct options *options, const struct part *part, struct http_request *request,
                   struct error *error);
void protocol_clear(struct http_request *request);

enum verdict { VERDICT_ACCEPTED, VERDICT_AGAIN, VERDICT_REFUSED };

/* `reason` is empty only for what was accepted without a remark. */
enum verdict protocol_judge(const struct push_settings *settings, const struct http_response *response,
                            struct error *reason);
