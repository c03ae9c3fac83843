#include "native/demangle.h"

#include "base/text.h"

char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status); // NOLINT: libsupc++'s name

/* The parameters are the last parenthesis, since the name can hold others: Foo::operator()(int). Only
 * qualifiers may follow them. */
static size_t parameters_start(const char *text, size_t size) {
    const char *close = memrchr(text, ')', size);
    int depth = 0;
    for (const char *at = close; at && at > text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return close + strcspn(close, ":>}") < text + size ? size : (size_t)(at - text);
    }
    return size;
}

struct demangled demangle(const char *symbol) {
    int status;
    char *text = starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    if (!text)
        return (struct demangled){0};
    /* A part that the compiler split off or specialised counts as its function. */
    const char *clone = strstr(text, " [clone ");
    const size_t size = clone ? (size_t)(clone - text) : strlen(text);
    const size_t name_size = parameters_start(text, size);
    return (struct demangled){text, name_size, size - name_size};
}
