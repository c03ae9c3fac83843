/* The rules look only at names and at the shapes of values. In case of doubt, they hide the value. */
#include "base/secrets.h"

#include "base/array.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define LETTERS_AND_DIGITS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS

/* A part of a word. */
struct part {
    const char *start, *end;
};

static size_t size_of(struct part part) {
    return (size_t)(part.end - part.start);
}

static bool has_at(struct part part, const char *at, const char *text) {
    return strlen(text) <= (size_t)(part.end - at) && strncasecmp(at, text, strlen(text)) == 0;
}

static bool has_ending(struct part part, const char *text) {
    return strlen(text) <= size_of(part) && has_at(part, part.end - strlen(text), text);
}

/* Whether a word begins here, as "pw" does in db.pw, dbPw and -Dpw. */
static bool is_boundary(struct part name, const char *at) {
    return at == name.start || at == name.end || (at == name.start + 2 && has_at(name, name.start, "-D")) ||
           !isalpha((unsigned char)at[-1]) || !isalpha((unsigned char)*at) ||
           (islower((unsigned char)at[-1]) && isupper((unsigned char)*at));
}

static bool is_file_name(struct part name) {
    static const char *const extensions[] = {".jar", ".war", ".py", ".js", ".rb", ".sh"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_ending(name, extensions[i]))
            return true;
    return false;
}

static bool names_secret(struct part name) {
    static const char *const anywhere[] = {"pass",  "pwd",    "secret", "token",   "key",       "cred",
                                           "auth",  "bearer", "cookie", "session", "signature", "private",
                                           "licen", "dsn",    "jaas",   "header",  "webhook"};
    static const char *const alone[] = {"pw",   "psw", "pswd", "jwt", "psk",
                                        "salt", "pin", "pat",  "sig", "otp"};
    if (is_file_name(name))
        return false;
    for (const char *at = name.start; at < name.end; at++) {
        for (size_t i = 0; i < COUNT_OF(anywhere); i++)
            if (has_at(name, at, anywhere[i]))
                return true;
        for (size_t i = 0; i < COUNT_OF(alone); i++)
            if (has_at(name, at, alone[i]) && is_boundary(name, at) &&
                is_boundary(name, at + strlen(alone[i])))
                return true;
    }
    return false;
}

/* As in me:secret and me%secret. */
static bool user_has_password(const char *user) {
    return strpbrk(user, ":%") != NULL;
}

/* Whether the value that follows this name or flag must be hidden. */
static bool is_secret(struct part name, const char *value) {
    const bool is_short_flag = size_of(name) >= 2 && name.start[0] == '-' && name.start[1] != '-';
    const int letter = is_short_flag && size_of(name) == 2 ? name.start[1] : '-';
    const bool names_user = (is_short_flag && has_ending(name, "u")) || has_ending(name, "user") ||
                            has_ending(name, "username") || has_ending(name, "login");
    /* -k is a password for openssl, and a folder for postgres. */
    return strchr("pPaw", letter) || (letter == 'k' && *value != '/') ||
           (names_user && user_has_password(value)) || names_secret(name);
}

/* As in -psecret and -ume:secret. */
static bool is_flag_with_secret(const char *text) {
    return text[0] == '-' && text[1] && text[2] && text[2] != ' ' &&
           (strchr("pPw", text[1]) || (strchr("uU", text[1]) && user_has_password(text)));
}

/* A token is a long run of letters and digits, with several of the latter. A class's name can be one too, but
 * it follows a dot and is made of capitalised words. */
static bool looks_random(struct part run, bool follows_dot) {
    enum { LEAST_SIZE = 20, LEAST_DIGITS = 2, MOST_LOOSE_LETTERS = 2 };
    size_t digits = 0, loose_letters = 0;
    for (const char *at = run.start; at < run.end; at++) {
        const size_t lower = isupper((unsigned char)*at) ? strspn(at + 1, LOWER) : 0;
        if (lower >= 2)
            at += lower;
        else if (isdigit((unsigned char)*at))
            digits++;
        else
            loose_letters++;
    }
    const bool is_class =
        follows_dot && isupper((unsigned char)*run.start) && loose_letters <= MOST_LOOSE_LETTERS;
    return size_of(run) >= LEAST_SIZE && digits >= LEAST_DIGITS && !is_class;
}

static bool leads_to_at_sign(const char *text) {
    return text[strcspn(text, "@ ")] == '@';
}

/* Whether a secret follows the character that ends `name`. That is the last name in `item`, which may be a
 * path. */
static bool secret_follows(const char *item, struct part name) {
    const char *next = name.end + 1;
    switch (*name.end) {
    case '=':
    case ' ':
        return is_secret(name, next);
    case ':': /* but not between the folders of a search path */
        return leads_to_at_sign(next) || (!(*item == '/' && *next == '/') && is_secret(name, next));
    case '/': /* Oracle's user/password@database */
        return name.start == item && isalpha((unsigned char)*item) && *next != '@' && leads_to_at_sign(next);
    default:
        return false;
    }
}

/* `used` may pass the end, which shows that the text did not fit. */
struct line {
    char *text;
    size_t used;
};

static void add(struct line *line, const char *from, const char *to, const char *mark) {
    if (line->used < COMMAND_BYTES)
        line->used += (size_t)snprintf(line->text + line->used, COMMAND_BYTES - line->used, "%.*s%s",
                                       (int)(to - from), from, mark);
}

/* The size of the token that begins at `at`, or 0. */
static size_t random_size(const char *word, const char *at) {
    if (at > word && isalnum((unsigned char)at[-1]))
        return 0;
    const struct part run = {at, at + strspn(at, LETTERS_AND_DIGITS)};
    return looks_random(run, at > word && at[-1] == '.') ? size_of(run) : 0;
}

/* If the text at the end of `name` announces a secret, returns the start of that secret. Otherwise returns
 * NULL. */
static const char *secret_start(const char *word, const char *item, struct part name) {
    const char *at = name.end;
    const bool is_path = item[0] == '/' && item[1] != '/';
    if (!is_path && random_size(word, at))
        return at;
    if ((at == word || at[-1] == ' ') && is_flag_with_secret(at))
        return at + 2;
    return secret_follows(item, name) ? at + 1 : NULL;
}

/* A word may be a whole script, or a URL with settings of its own. Nothing says where a secret ends, so the
 * rest of the word goes with it. Only a hash in a path is hidden alone. */
static void add_word(struct line *line, const char *word, size_t longest) {
    const char *pending = word, *item = word, *name = word, *at = word;
    for (; *at; at++) {
        if ((size_t)(at - word) >= longest && (*at & 0xc0) != 0x80) /* not within a UTF-8 character */
            break;
        const char *secret = secret_start(word, item, (struct part){name, at});
        if (secret) {
            add(line, pending, secret, *secret ? "***" : "");
            return;
        }
        const size_t hash_size = random_size(word, at);
        if (hash_size) {
            add(line, pending, at, "***");
            pending = at + hash_size;
            at = pending - 1;
        }
        item = strchr("=: ,;&?", *at) ? at + 1 : item;
        name = strchr("=: ,;&?/", *at) ? at + 1 : name;
    }
    add(line, pending, at, *at ? "..." : "");
}

/* Whether `word` is a name or a flag whose value is a secret. Of a class, only the last part counts. */
static bool announces_secret(const char *word, const char *value) {
    if (strpbrk(word, *word == '-' ? "=:" : "=:/"))
        return false;
    const char *dot = *word == '-' ? NULL : strrchr(word, '.');
    const bool is_class = dot && isupper((unsigned char)dot[1]) && islower((unsigned char)dot[2]);
    return is_secret((struct part){is_class ? dot : word, strchr(word, '\0')}, value);
}

/* A hidden word may be a name itself, as in "--no-auth --password x" and "--key db.password x". */
static bool is_surely_value(const char *flag, const char *word) {
    return *flag == '-' && *word != '-' &&
           (strcasestr(flag, "pass") || (strpbrk(word, DIGITS) && !strchr(word, '.')));
}

static bool join(const char *words, size_t size, size_t longest_word, struct line line) {
    const char *name = ""; /* the word before, if this one may be its value */
    for (const char *word = words; word < words + size && line.used < COMMAND_BYTES;
         word += strlen(word) + 1) {
        const bool is_hidden = announces_secret(name, word);
        add(&line, word, word, word == words ? "" : " ");
        add_word(&line, is_hidden && *word ? "***" : word, longest_word);
        name = word == words || (is_hidden && is_surely_value(name, word)) ? "" : word;
    }
    return line.used < COMMAND_BYTES;
}

/* Long words are shortened first, so that a class path does not push out the main class. */
void command_without_secrets(const char *words, size_t size, char command[COMMAND_BYTES]) {
    enum { NEVER_SHORTENED = 64 };
    *command = '\0';
    for (size_t longest = COMMAND_BYTES; longest >= NEVER_SHORTENED; longest /= 2)
        if (join(words, size, longest, (struct line){command, 0}))
            return;
    memcpy(command + COMMAND_BYTES - sizeof "...", "...", sizeof "...");
}

void line_without_secrets(const char *line, char command[COMMAND_BYTES]) {
    char *words = strdup(line);
    for (char *at = words; at && (at = strstr(at, " -")) != NULL;)
        *at++ = '\0';
    command_without_secrets(words ? words : "", words ? strlen(line) : 0, command);
    free(words);
}
