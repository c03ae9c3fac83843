#include "native/demangle.h"

#include "base/text.h"
#include "native/rust_demangle.h"

#include <setjmp.h>
#include <stdlib.h>

/* The variant of libsupc++'s __cxa_demangle that allocates nothing, so we can jump out of it at any point. */
int demangle_in_pieces(const char *symbol, void (*take)(const char *, size_t, void *),
                       void *context) __asm__("__gcclibcxx_demangle_callback");

struct work {
    struct name_text text;
    jmp_buf when_full;
};

static void take_piece(const char *bytes, size_t size, void *context) {
    struct work *work = context;
    name_text_add(&work->text, bytes, size);
    if (work->text.full)
        longjmp(work->when_full, 1);
}

static bool demangle_cpp(const char *symbol, struct work *work) {
    work->text.size = 0;
    work->text.full = false;
    if (setjmp(work->when_full))
        return true;
    return starts_with(symbol, "_Z") && demangle_in_pieces(symbol, take_piece, work) == 0;
}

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
    struct work *work = *symbol == '_' ? calloc(1, sizeof *work) : NULL;
    const bool is_rust =
        work && (rust_demangle_v0(symbol, &work->text) || rust_demangle_legacy(symbol, &work->text));
    const bool known = is_rust || (work && demangle_cpp(symbol, work)), is_cut = known && work->text.full;
    if (is_cut)
        memset(work->text.bytes + MAX_DEMANGLED - 3, '.', 3);
    char *text = known ? strndup(work->text.bytes, work->text.size) : NULL;
    free(work);
    if (!text || is_rust || is_cut)
        return (struct demangled){text, text ? strlen(text) : 0, 0};
    /* A part that the compiler split off or specialised counts as its function. */
    const char *clone = strstr(text, " [clone ");
    const size_t size = clone ? (size_t)(clone - text) : strlen(text);
    const size_t name_size = parameters_start(text, size);
    return (struct demangled){text, name_size, size - name_size};
}
