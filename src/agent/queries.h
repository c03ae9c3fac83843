/* Writes the replies to the commands `list` and `metrics`. */
#pragma once
#include "agent/session.h"
#include "base/writer.h"

void write_event_list(struct writer *out);
void write_metrics(const struct session *session_or_null, struct writer *out);
