#include "cli/push/credentials.h"

#include "base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *take_variable(const char *name) {
    const char *value = getenv(name);
    char *copy = value && *value ? strdup(value) : NULL;
    unsetenv(name);
    return copy;
}

void credentials_clear(struct credentials *credentials) {
    free(credentials->headers);
    free(credentials->headers_file);
    free(credentials->basic_auth);
    free(credentials->ca_file);
}

static bool check_lines(const char *line, const char *source, struct error *error) {
    for (unsigned number = 1; *line; number++) {
        const size_t size = strcspn(line, "\r\n"), name_size = strcspn(line, ": \t\r\n");
        if (size && (!name_size || line[name_size] != ':'))
            return fail(error, "Line %u of %s is not like 'Name: value'", number, source);
        line += size + (line[size] == '\r');
        line += *line == '\n';
    }
    return true;
}

char *credentials_headers(const struct credentials *credentials, struct error *error) {
    const char *given = credentials->headers ? credentials->headers : "";
    char *read = credentials->headers_file ? read_whole_file(credentials->headers_file, NULL) : strdup(""),
         *both;
    if (!read) {
        fail_errno(error, "Cannot read SONDE_PUSH_HEADERS_FILE");
        return NULL;
    }
    const bool valid = check_lines(given, "SONDE_PUSH_HEADERS", error) &&
                       check_lines(read, "SONDE_PUSH_HEADERS_FILE", error) &&
                       (asprintf(&both, "%s\n%s", given, read) >= 0 || fail_memory(error));
    free(read);
    return valid ? both : NULL;
}

static bool has_word_of(const char *text, size_t text_size, const char *words) {
    static const char separators[] = ":=;,\" \t\r\n";
    for (size_t size; *(words += strspn(words, separators)); words += size)
        if (memmem(text, text_size, words, size = strcspn(words, separators)))
            return true;
    return false;
}

bool credentials_appear_in(const struct credentials *credentials, const char *headers, const char *text,
                           size_t size) {
    return has_word_of(text, size, headers) ||
           (credentials->basic_auth &&
            (has_word_of(text, size, credentials->basic_auth) || has_word_of(text, size, "Basic")));
}

bool credentials_take(struct credentials *credentials, struct error *error) {
    *credentials =
        (struct credentials){take_variable("SONDE_PUSH_HEADERS"), take_variable("SONDE_PUSH_HEADERS_FILE"),
                             take_variable("SONDE_PUSH_BASIC_AUTH"), take_variable("SONDE_PUSH_CA_FILE")};
    if (credentials->basic_auth && !strchr(credentials->basic_auth, ':'))
        return fail(error, "SONDE_PUSH_BASIC_AUTH must be USER:PASSWORD");
    if (credentials->ca_file && access(credentials->ca_file, R_OK) != 0)
        return fail_errno(error, "Cannot read SONDE_PUSH_CA_FILE");
    char *headers = credentials_headers(credentials, error);
    const bool valid = headers != NULL;
    free(headers);
    return valid;
}
