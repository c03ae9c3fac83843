/* The input is a symbol, for the Rust demanglers. The C++ one is libsupc++'s. */
#include "fuzz/fuzz.h"
#include "native/rust_demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct name_text text;
    char *symbol = strndup((const char *)data, size);
    text.size = text.full = false;
    if (symbol && (rust_demangle_v0(symbol, &text) || rust_demangle_legacy(symbol, &text)) &&
        (!text.size || memchr(text.bytes, '\0', text.size)))
        abort();
    free(symbol);
    return 0;
}
