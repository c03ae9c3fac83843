/* The grammar is in the rustc book, under "v0 Symbol Format". */
#include "native/rust_demangle.h"

#include "base/array.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DEPTH = 300, MAX_STEPS = 1 << 16, MAX_LIFETIMES = 1 << 10, MAX_UNICODE_NAME = 128 };

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/* 62 for what is no digit in any base. */
static unsigned digit_value(char letter) {
    return (unsigned)(strchrnul(digits, letter) - digits);
}

static size_t hex_span(const char *at) {
    return strspn(at, "0123456789abcdef");
}

/* False if it is not a character that can be shown. */
static bool add_character(struct name_text *text, uint64_t code) {
    if (code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff)
        return false;
    char bytes[MAX_CHARACTER_BYTES];
    name_text_add(text, bytes, (size_t)(text_put_character(bytes, (uint32_t)code) - bytes));
    return true;
}

/* The legacy scheme: a C++ nested name, with escapes, whose last part is a hash */

static bool add_escape(struct name_text *text, const char *code, size_t size) {
    static const char codes[][3] = {"SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"}, meanings[] = "@*&<>(),";
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (strlen(codes[i]) == size && memcmp(code, codes[i], size) == 0)
            return add_character(text, (uint8_t)meanings[i]);
    return *code == 'u' && hex_span(code + 1) + 1 == size &&
           add_character(text, strtoull(code + 1, NULL, 16));
}

static bool add_legacy_part(struct name_text *text, const char *at, const char *end) {
    at += starts_with(at, "_$");
    while (at < end) {
        if (*at == '$') {
            const char *close = memchr(at + 1, '$', (size_t)(end - at - 1));
            if (!close || !add_escape(text, at + 1, (size_t)(close - at - 1)))
                return false;
            at = close + 1;
        } else {
            const size_t size = at + 1 < end && starts_with(at, "..") ? 2 : 1;
            name_text_add(text, size == 2 ? "::" : at, size);
            at += size;
        }
    }
    return true;
}

bool rust_demangle_legacy(const char *symbol, struct name_text *text) {
    enum { HASH_DIGITS = 16 };
    if (!starts_with(symbol, "_ZN"))
        return false;
    for (const char *at = symbol + 3; digit_value(*at) < 10;) {
        char *part;
        const size_t size = strtoull(at, &part, 10);
        if (strnlen(part, size) != size)
            return false;
        at = part + size;
        if (*at == 'E')
            return text->size && size == 1 + HASH_DIGITS && *part == 'h' &&
                   hex_span(part + 1) == HASH_DIGITS && (!at[1] || at[1] == '.');
        name_text_add(text, "::", text->size ? 2 : 0);
        if (!add_legacy_part(text, part, at))
            return false;
    }
    return false;
}

/* The v0 scheme */

struct parser {
    const char *symbol; /* after the _R, from where back references count */
    size_t size, at;
    struct name_text *text;
    unsigned depth, steps;
    unsigned muted; /* inside a part that only tells symbols apart */
    uint64_t lifetimes;
    bool failed;
};

struct identifier {
    const char *bytes;
    size_t size;
    bool is_punycode;
};

static bool stopped(const struct parser *parser) {
    return parser->failed || parser->text->full;
}

static void print_bytes(struct parser *parser, const char *bytes, size_t size) {
    name_text_add(parser->text, bytes, parser->muted ? 0 : size);
}

static void print(struct parser *parser, const char *text) {
    print_bytes(parser, text, strlen(text));
}

static void print_number(struct parser *parser, const char *format, uint64_t number) {
    char text[40];
    snprintf(text, sizeof text, format, number);
    print(parser, text);
}

static char next(struct parser *parser) {
    parser->failed |= parser->at == parser->size;
    return (char)(parser->at == parser->size ? '\0' : parser->symbol[parser->at++]);
}

static bool take(struct parser *parser, char letter) {
    const bool found = parser->symbol[parser->at] == letter;
    parser->at += found;
    return found;
}

static uint64_t base62(struct parser *parser) {
    if (take(parser, '_'))
        return 0;
    uint64_t value = 0;
    while (!parser->failed && !take(parser, '_')) {
        const unsigned digit = digit_value(next(parser));
        parser->failed |= digit == 62 || __builtin_mul_overflow(value, 62, &value) ||
                          __builtin_add_overflow(value, digit, &value);
    }
    return value + 1;
}

static uint64_t tagged_number(struct parser *parser, char tag) {
    return take(parser, tag) ? base62(parser) + 1 : 0;
}

static struct identifier identifier(struct parser *parser) {
    struct identifier name = {.is_punycode = take(parser, 'u')};
    parser->failed |= digit_value(parser->symbol[parser->at]) >= 10;
    if (!take(parser, '0'))
        while (digit_value(parser->symbol[parser->at]) < 10 && name.size <= parser->size)
            name.size = name.size * 10 + digit_value(next(parser));
    take(parser, '_');
    parser->failed |= name.size > parser->size - parser->at;
    name.bytes = parser->symbol + parser->at;
    name.size = parser->failed ? 0 : name.size;
    parser->at += name.size;
    return name;
}

/* RFC 3492, with an underscore for its hyphen */
enum { PUNY_BASE = 36, PUNY_MIN = 1, PUNY_MAX = 26, PUNY_SKEW = 38, PUNY_DAMP = 700, PUNY_BIAS = 72 };

static bool read_delta(const char **at, const char *end, uint64_t bias, uint64_t *delta) {
    *delta = 0;
    for (uint64_t weight = 1, k = PUNY_BASE; *at < end && weight < UINT32_MAX; k += PUNY_BASE) {
        const unsigned value = digit_value(*(*at)++), digit = value < 10 ? value + 26 : value - 10;
        const uint64_t least = k <= bias ? PUNY_MIN : k >= bias + PUNY_MAX ? PUNY_MAX : k - bias;
        *delta += digit * weight;
        if (value >= PUNY_BASE || digit < least)
            return value < PUNY_BASE;
        weight *= PUNY_BASE - least;
    }
    return false;
}

static uint64_t adapt_bias(uint64_t delta, size_t count, bool is_first) {
    delta /= is_first ? PUNY_DAMP : 2;
    delta += delta / count;
    uint64_t k = 0;
    for (; delta > (PUNY_BASE - PUNY_MIN) * PUNY_MAX / 2; k += PUNY_BASE)
        delta /= PUNY_BASE - PUNY_MIN;
    return k + (PUNY_BASE - PUNY_MIN + 1) * delta / (delta + PUNY_SKEW);
}

static bool add_punycode(struct name_text *text, struct identifier name) {
    const char *end = name.bytes + name.size, *split = memrchr(name.bytes, '_', name.size),
               *at = split ? split + 1 : name.bytes;
    const size_t plain = split ? (size_t)(split - name.bytes) : 0;
    uint64_t codes[MAX_UNICODE_NAME], code = 0x80, place = 0, bias = PUNY_BIAS, delta;
    size_t count = 0;
    for (; count < plain && count < MAX_UNICODE_NAME; count++)
        codes[count] = (uint8_t)name.bytes[count];
    while (at < end) {
        if (count == MAX_UNICODE_NAME || !read_delta(&at, end, bias, &delta))
            return false;
        bias = adapt_bias(delta, count + 1, count == plain);
        code += (place + delta) / (count + 1);
        place = (place + delta) % (count + 1);
        memmove(codes + place + 1, codes + place, (count++ - place) * sizeof *codes);
        codes[place++] = code;
    }
    bool sound = count > plain;
    for (size_t i = 0; i < count; i++)
        sound &= add_character(text, codes[i]);
    return sound;
}

static void print_identifier(struct parser *parser, struct identifier name) {
    if (name.is_punycode && !parser->muted)
        parser->failed |= !add_punycode(parser->text, name);
    else
        print_bytes(parser, name.bytes, name.size);
}

typedef void production(struct parser *parser);

/* All recursion passes through here, which bounds it and follows the back references. */
static void descend(struct parser *parser, production *parse) {
    parser->failed |= parser->depth == MAX_DEPTH || ++parser->steps > MAX_STEPS;
    if (stopped(parser))
        return;
    parser->depth++;
    const size_t start = parser->at;
    if (take(parser, 'B')) {
        const uint64_t target = base62(parser), resume = parser->at;
        parser->failed |= target >= start;
        if (!parser->failed && !parser->muted) {
            parser->at = target;
            descend(parser, parse);
            parser->at = resume;
        }
    } else {
        parse(parser);
    }
    parser->depth--;
}

/* Up to the closing E. Gives the count. */
static size_t list(struct parser *parser, production *item, const char *separator) {
    size_t count = 0;
    while (!stopped(parser) && !take(parser, 'E')) {
        print(parser, count++ ? separator : "");
        item(parser);
    }
    return count;
}

static void tuple(struct parser *parser, production *item) {
    print(parser, "(");
    print(parser, list(parser, item, ", ") == 1 ? ",)" : ")");
}

static production value_path_body, type_path_body, type_body, constant_body;

static void type(struct parser *parser) {
    descend(parser, type_body);
}

static void constant(struct parser *parser) {
    descend(parser, constant_body);
}

/* Counted from the innermost binder; 0 is an erased one. */
static void print_lifetime(struct parser *parser, uint64_t index) {
    parser->failed |= index > parser->lifetimes;
    const uint64_t number = parser->lifetimes - index;
    print(parser, !index || number >= 26 ? "'_" : "'");
    if (index && number < 26)
        print_bytes(parser, digits + 10 + number, 1);
    else if (index)
        print_number(parser, "%" PRIu64, number);
}

static void binder(struct parser *parser) {
    const uint64_t count = tagged_number(parser, 'G');
    parser->failed |= count > MAX_LIFETIMES;
    for (uint64_t i = 0; i < count && !stopped(parser); i++) {
        print(parser, i ? ", " : "for<");
        parser->lifetimes++;
        print_lifetime(parser, 1);
    }
    print(parser, count ? "> " : "");
}

static void generic_argument(struct parser *parser) {
    if (take(parser, 'L')) {
        print_lifetime(parser, base62(parser));
    } else if (take(parser, 'K')) {
        const bool is_expression =
            strchr("QATV", parser->symbol[parser->at]) ||
            (parser->symbol[parser->at] == 'R' && parser->symbol[parser->at + 1] != 'e');
        print(parser, is_expression ? "{" : "");
        constant(parser);
        print(parser, is_expression ? "}" : "");
    } else {
        type(parser);
    }
}

static void nested_path(struct parser *parser, production *parent) {
    const char space = next(parser);
    parser->failed |= digit_value(space) < 10 || digit_value(space) == 62;
    descend(parser, parent);
    const uint64_t number = tagged_number(parser, 's');
    const struct identifier name = identifier(parser);
    if (space >= 'a') {
        print(parser, name.size ? "::" : "");
        print_identifier(parser, name);
        return;
    }
    print(parser, "::{");
    print(parser, space == 'C' ? "closure" : space == 'S' ? "shim" : (const char[]){space, '\0'});
    print(parser, name.size ? ":" : "");
    print_identifier(parser, name);
    print_number(parser, "#%" PRIu64 "}", number);
}

static void skip_path(struct parser *parser) {
    parser->muted++;
    descend(parser, type_path_body);
    parser->muted--;
}

static void path_body(struct parser *parser, production *parent) {
    const char tag = next(parser);
    if (tag == 'C') {
        tagged_number(parser, 's');
        print_identifier(parser, identifier(parser));
    } else if (tag == 'N') {
        nested_path(parser, parent);
    } else if (tag == 'I') {
        descend(parser, parent);
        print(parser, parent == value_path_body ? "::<" : "<");
        list(parser, generic_argument, ", ");
        print(parser, ">");
    } else if (tag == 'M' || tag == 'X' || tag == 'Y') {
        if (tag != 'Y') {
            tagged_number(parser, 's');
            skip_path(parser);
        }
        print(parser, "<");
        type(parser);
        if (tag != 'M') {
            print(parser, " as ");
            descend(parser, type_path_body);
        }
        print(parser, ">");
    } else {
        parser->failed = true;
    }
}

static void value_path_body(struct parser *parser) {
    path_body(parser, value_path_body);
}

static void type_path_body(struct parser *parser) {
    path_body(parser, type_path_body);
}

static void function_type(struct parser *parser) {
    const uint64_t outer_lifetimes = parser->lifetimes;
    binder(parser);
    print(parser, take(parser, 'U') ? "unsafe " : "");
    if (take(parser, 'K')) {
        const struct identifier abi =
            take(parser, 'C') ? (struct identifier){"C", 1, false} : identifier(parser);
        print(parser, "extern \"");
        for (size_t i = 0; i < abi.size; i++)
            print_bytes(parser, abi.bytes[i] == '_' ? "-" : abi.bytes + i, 1);
        print(parser, "\" ");
    }
    print(parser, "fn(");
    list(parser, type, ", ");
    print(parser, ")");
    if (!take(parser, 'u')) {
        print(parser, " -> ");
        type(parser);
    }
    parser->lifetimes = outer_lifetimes;
}

/* Associated types join the trait's own arguments, so its bracket is opened again. */
static void dynamic_trait(struct parser *parser) {
    struct name_text *text = parser->text;
    descend(parser, type_path_body);
    while (!stopped(parser) && take(parser, 'p')) {
        const bool has_arguments = !parser->muted && text->size && text->bytes[text->size - 1] == '>';
        text->size -= has_arguments;
        print(parser, has_arguments ? ", " : "<");
        print_identifier(parser, identifier(parser));
        print(parser, " = ");
        generic_argument(parser);
        print(parser, ">");
    }
}

static void dynamic_type(struct parser *parser) {
    const uint64_t outer_lifetimes = parser->lifetimes;
    print(parser, "dyn ");
    binder(parser);
    list(parser, dynamic_trait, " + ");
    parser->lifetimes = outer_lifetimes;
    parser->failed |= !take(parser, 'L');
    const uint64_t lifetime = base62(parser);
    if (lifetime) {
        print(parser, " + ");
        print_lifetime(parser, lifetime);
    }
}

static void reference_type(struct parser *parser, bool is_mutable) {
    print(parser, "&");
    const uint64_t lifetime = take(parser, 'L') ? base62(parser) : 0;
    if (lifetime) {
        print_lifetime(parser, lifetime);
        print(parser, " ");
    }
    print(parser, is_mutable ? "mut " : "");
    type(parser);
}

static void type_body(struct parser *parser) {
    static const char *const basic[26] = {
        "i8",   "bool", "char", "f64", "str", "f32", NULL,  "u8", "isize", "usize", NULL,  "i32", "u32",
        "i128", "u128", "_",    NULL,  NULL,  "i16", "u16", "()", "...",   NULL,    "i64", "u64", "!"};
    const char tag = next(parser);
    if (tag >= 'a' && tag <= 'z' && basic[tag - 'a']) {
        print(parser, basic[tag - 'a']);
    } else if (tag == 'R' || tag == 'Q') {
        reference_type(parser, tag == 'Q');
    } else if (tag == 'P' || tag == 'O') {
        print(parser, tag == 'P' ? "*const " : "*mut ");
        type(parser);
    } else if (tag == 'A' || tag == 'S') {
        print(parser, "[");
        type(parser);
        if (tag == 'A') {
            print(parser, "; ");
            constant(parser);
        }
        print(parser, "]");
    } else if (tag == 'T') {
        tuple(parser, type);
    } else if (tag == 'F') {
        function_type(parser);
    } else if (tag == 'D') {
        dynamic_type(parser);
    } else if (tag) {
        parser->at--;
        type_path_body(parser);
    }
}

static struct identifier hex_digits(struct parser *parser) {
    const struct identifier hex = {parser->symbol + parser->at, hex_span(parser->symbol + parser->at), false};
    parser->at += hex.size;
    parser->failed |= !take(parser, '_');
    return hex;
}

static void print_quoted(struct parser *parser, uint64_t code, char quote) {
    static const char special[] = "\t\r\n\\", letters[] = "trn\\0";
    const char *found = code < 0x80 ? strchr(special, (int)code) : NULL;
    if (found || code == (uint8_t)quote)
        print(parser, (const char[]){'\\', (char)(found ? letters[found - special] : quote), '\0'});
    else if (!parser->muted && !add_character(parser->text, code))
        print_number(parser, "\\u{%" PRIx64 "}", code);
}

static void scalar_constant(struct parser *parser, char tag) {
    print(parser, strchr("aslxni", tag) && take(parser, 'n') ? "-" : "");
    const struct identifier hex = hex_digits(parser);
    const uint64_t value = strtoull(hex.bytes, NULL, 16);
    if (tag == 'b') {
        parser->failed |= value > 1;
        print(parser, value ? "true" : "false");
    } else if (tag == 'c') {
        print(parser, "'");
        print_quoted(parser, value, '\'');
        print(parser, "'");
    } else if (hex.size > 2 * sizeof value) {
        print(parser, "0x");
        print_identifier(parser, hex);
    } else {
        print_number(parser, "%" PRIu64, value);
    }
}

static void string_constant(struct parser *parser) {
    const struct identifier hex = hex_digits(parser);
    print(parser, "\"");
    for (size_t i = 0; i + 1 < hex.size; i += 2) {
        const unsigned byte = digit_value(hex.bytes[i]) << 4 | digit_value(hex.bytes[i + 1]);
        if (byte < 0x80)
            print_quoted(parser, byte, '"');
        else
            print_bytes(parser, &(char){(char)byte}, 1);
    }
    print(parser, "\"");
}

static void named_field(struct parser *parser) {
    tagged_number(parser, 's');
    print_identifier(parser, identifier(parser));
    print(parser, ": ");
    constant(parser);
}

static void struct_constant(struct parser *parser) {
    descend(parser, value_path_body);
    const char shape = next(parser);
    parser->failed |= shape != 'U' && shape != 'T' && shape != 'S';
    if (shape == 'U')
        return;
    print(parser, shape == 'T' ? "(" : " { ");
    list(parser, shape == 'T' ? constant : named_field, ", ");
    print(parser, shape == 'T' ? ")" : " }");
}

static void constant_body(struct parser *parser) {
    const char tag = next(parser);
    if (tag == 'p') {
        print(parser, "_");
    } else if (tag && strchr("htmyojaslxnibc", tag)) {
        scalar_constant(parser, tag);
    } else if (tag == 'e' || (tag == 'R' && take(parser, 'e'))) {
        print(parser, tag == 'e' ? "*" : "");
        string_constant(parser);
    } else if (tag == 'R' || tag == 'Q') {
        print(parser, tag == 'R' ? "&" : "&mut ");
        constant(parser);
    } else if (tag == 'A') {
        print(parser, "[");
        list(parser, constant, ", ");
        print(parser, "]");
    } else if (tag == 'T') {
        tuple(parser, constant);
    } else if (tag == 'V') {
        struct_constant(parser);
    } else {
        parser->failed = true;
    }
}

bool rust_demangle_v0(const char *symbol, struct name_text *text) {
    if (!starts_with(symbol, "_R"))
        return false;
    /* A dot or a dollar begins a suffix, such as LLVM's. */
    struct parser parser = {.symbol = symbol + 2, .size = strcspn(symbol + 2, ".$"), .text = text};
    descend(&parser, value_path_body);
    if (parser.at < parser.size)
        skip_path(&parser); /* the crate that instantiated it */
    return text->full || (!parser.failed && parser.at == parser.size && text->size);
}
