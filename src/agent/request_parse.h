/* The ways in which a command arrives. */
#pragma once
#include "agent/request.h"

/* Each returns a request for the caller to free, or NULL after telling the sender why. */
struct request *request_from_text(const char *options_or_null);
struct request *request_from_cli(const char *name_and_secret);
struct request *request_from_call(const char *options, struct reply *reply);
struct request *request_from_preload(const char *options, bool in_descendant, const char *folder_or_null);
struct request *request_from_launcher(const char *value);
