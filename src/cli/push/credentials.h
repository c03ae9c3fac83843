/* The credentials for a push. They come from the environment, and no error message contains any of them. */
#pragma once
#include "base/error.h"

#include <stddef.h>

/* Each is NULL if its variable is not set. */
struct credentials {
    char *headers, *headers_file, *basic_auth, *ca_file;
};

/* Reads the variables and removes them, so that a launched command does not inherit them. Call
 * credentials_clear afterwards, also on failure. */
bool credentials_take(struct credentials *credentials, struct error *error);
void credentials_clear(struct credentials *credentials);

/* Returns the header lines for the caller to free, or NULL. The file is read on every call, since tokens get
 * renewed. */
char *credentials_headers(const struct credentials *credentials, struct error *error);

/* Whether `text`, a server's answer, contains any word of the credentials or of `headers`. */
bool credentials_appear_in(const struct credentials *credentials, const char *headers, const char *text,
                           size_t size);
