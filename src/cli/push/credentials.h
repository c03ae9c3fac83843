/* What lets us in at the server. It comes from the environment, and no message holds any of it. */
#pragma once
#include "base/error.h"

#include <stddef.h>

/* Each is NULL if it is not set. */
struct credentials {
    char *headers, *headers_file, *basic_auth, *ca_file;
};

/* Takes them out of the environment, which a launched command would inherit. Clear them either way. */
bool credentials_take(struct credentials *credentials, struct error *error);
void credentials_clear(struct credentials *credentials);

/* The header lines, for the caller to free, or NULL. The file is read each time, since tokens get renewed. */
char *credentials_headers(const struct credentials *credentials, struct error *error);

/* Whether a server's answer repeats any word of them. */
bool credentials_appear_in(const struct credentials *credentials, const char *headers, const char *text,
                           size_t size);
