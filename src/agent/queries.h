/* The answers to commands that change nothing. */
#pragma once
#include "agent/session.h"

#include <stdio.h>

void write_event_list(FILE *out);
void write_metrics(const struct session *session_or_null, FILE *out);
