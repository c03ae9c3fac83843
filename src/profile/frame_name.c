#include "profile/frame_name.h"

#include "base/text.h"
#include "base/writer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static bool starts_number(const char *separator) {
    return (*separator == '/' || *separator == '.') && isdigit((unsigned char)separator[1]);
}

/* Returns the end of the part of a class's name that is the same in every run. page/names.js has the same
 * rule. */
static const char *end_of_stable_name(const char *name, const char *end) {
    static const char *const marks[] = {
        "$$Lambda", "$Proxy",       "/GeneratedMethodAccessor", "/GeneratedConstructorAccessor",
        "CGLIB$$",  "$MockitoMock", "$HibernateProxy"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = memmem(name, (size_t)(end - name), marks[i], strlen(marks[i])),
                   *rest = mark ? mark + strlen(marks[i]) : NULL;
        if (rest && (*rest == '$' || rest[-1] == '$' || isdigit((unsigned char)*rest)))
            return rest;
    }
    return end;
}

/* A hidden class ends in a number that differs from run to run: Foo$$Lambda.0x00007f12. */
static void write_class(const char *name, size_t size, const struct name_style *style, struct writer *out) {
    const char *end = name + size, *number = end;
    while (number > name && *number != '/' && *number != '.')
        number--;
    number = starts_number(number) ? number : end;
    const char *package_end = memrchr(name, '/', (size_t)(number - name));
    end = style->comparable ? end_of_stable_name(name, number) : style->normalised ? number : end;
    for (const char *at = style->simple && package_end ? package_end + 1 : name; at < end; at++)
        writer_add_char(out, style->dotted && *at == '/' && at != number ? '.' : *at);
}

/* As source code spells it: [[I is int[][], and [Ljava/lang/Integer; is java.lang.Integer[]. */
static void write_type(const char *name, const struct name_style *style, struct writer *out) {
    static const char letters[] = "ZBCSIJFD";
    static const char *const primitives[] = {"boolean", "byte", "char",  "short",
                                             "int",     "long", "float", "double"};
    const size_t dimensions = strspn(name, "[");
    const char *element = name + dimensions,
               *letter = dimensions && *element ? strchr(letters, *element) : NULL;
    struct name_style dotted = *style;
    dotted.dotted = true;
    if (letter)
        writer_add_text(out, primitives[letter - letters]);
    else if (dimensions && *element == 'L')
        write_class(element + 1, strcspn(element + 1, ";"), &dotted, out);
    else
        write_class(element, strlen(element), &dotted, out);
    for (size_t i = 0; i < dimensions; i++)
        writer_add_text(out, "[]");
}

static bool follows(const char *name, const char *at, const char *text) {
    return (size_t)(at - name) >= strlen(text) && starts_with(at - strlen(text), text);
}

/* Compilers count lambdas and anonymous classes in the order of the source code: lambda$run$2, Foo$1,
 * run$lambda-2, and Clojure's fn__137 and $eval140. page/names.js has the same rule. */
static void write_without_serial_numbers(const char *name, struct writer *out) {
    for (const char *at = name; *at;) {
        const size_t digits = strspn(at, "0123456789");
        if (digits && !isalpha((unsigned char)at[digits]) &&
            (follows(name, at, "$") || follows(name, at, "__") || follows(name, at, "$eval") ||
             follows(name, at, "$lambda-")))
            writer_add_char(out, '*');
        else
            writer_add(out, at, digits ? digits : 1);
        at += digits ? digits : 1;
    }
}

/* Node writes "JS:*f /app.js:3:15", with a mark for the compiler's tier, and the function's line and column.
 * page/names.js has the same rule. */
static void shorten_nodejs_name(char *name, bool drops_position) {
    if (!starts_with(name, "JS:") && !starts_with(name, "LazyCompile:") && !starts_with(name, "Eval:") &&
        !starts_with(name, "Script:"))
        return;
    char *mark = strchr(name, ':') + 1;
    if (*mark && strchr("*~^+", *mark))
        memmove(mark, mark + 1, strlen(mark));
    for (char *colon; drops_position && (colon = strrchr(mark, ':')) != NULL && colon[1] &&
                      !colon[1 + strspn(colon + 1, "0123456789")];)
        *colon = '\0';
}

/* Takes the name, and gives one for the caller to free, or NULL. */
static char *made_comparable(char *name_or_null, bool is_java, const struct name_style *style) {
    if (name_or_null && style->comparable)
        shorten_nodejs_name(name_or_null, style->across_versions);
    if (!name_or_null || !style->across_versions || !is_java)
        return name_or_null;
    struct writer out = {0};
    write_without_serial_numbers(name_or_null, &out);
    free(name_or_null);
    return writer_take_text(&out);
}

char *frame_name(const struct profile *profile, const struct frame *frame, const struct name_style *style) {
    struct writer name = {0}, *const out = &name;
    const char *owner = profile_text(profile, frame->owner);
    if (kind_is_java(frame->kind)) {
        write_class(owner, strlen(owner), style, out);
        writer_add_text(out, *owner ? "." : "");
    } else if (kind_is_class(frame->kind)) {
        write_type(owner, style, out);
    } else if (style->libraries && frame->owner) {
        writer_printf(out, "%s`", file_name_of(owner));
    }
    writer_add_text(out, profile_text(profile, frame->name));
    for (const char *at = profile_text(profile, frame->signature); style->signatures && *at; at++)
        writer_add_char(out, *at == ';' ? '|' : *at);
    if (style->lines && frame->line)
        writer_printf(out, ":%u", frame->line);
    if (style->bytecode_indexes && frame->bci && frame->bci != BCI_COARSE)
        writer_printf(out, "@%u", frame->bci);
    return made_comparable(writer_take_text(out), kind_is_java(frame->kind) || kind_is_class(frame->kind),
                           style);
}

bool class_is_lock(const char *class_name) {
    static const char package[] = "java/util/concurrent/";
    const char *rest = starts_with(class_name, package) ? class_name + sizeof package - 1 : "";
    return starts_with(rest, "locks/Reentrant") || starts_with(rest, "locks/StampedLock") ||
           starts_with(rest, "Semaphore");
}

char *thread_name(const struct profile *profile, const struct thread *thread, const char *prefix) {
    const char *name = profile_text(profile, thread->name);
    char *text;
    const int size = thread->id
                         ? asprintf(&text, "[%s%s%stid=%u]", prefix, name, *name ? " " : "", thread->id)
                         : asprintf(&text, "[%s%s%s]", prefix, name, *name ? " virtual" : "virtual threads");
    return size < 0 ? NULL : text;
}

/* Checks the value as well as the key, since an application may use one of these keys, and no format records
 * who made a label. */
bool label_is_own(const struct profile *profile, const struct label *label) {
    static const char
        registers[] = "ax bx cx dx si di bp sp ip flags lr pc",
        categories[] = "gc jit vm class_init class_load class_verify class_resolve lambda_init vtable_stubs "
                       "c2i_adapter interpreter c1_comp c2_comp java native unknown";
    const char *key = profile_text(profile, label->key), *value = profile_text(profile, label->value);
    if (!*key || list_has_word("cpu sched label", key))
        return !*key || starts_with(value, "CPU-") || starts_with(value, "SCHED_");
    if (list_has_word(registers, key) ||
        (strchr("rx", *key) && key[1] && !key[1 + strspn(key + 1, "0123456789")]))
        return starts_with(value, "0x") || strcmp(value, "[other]") == 0;
    return label_is_process(profile, label) ||
           (strcmp(key, "category") == 0 && list_has_word(categories, value));
}

bool label_is_process(const struct profile *profile, const struct label *label) {
    return strcmp(profile_text(profile, label->key), "process") == 0 &&
           strstr(profile_text(profile, label->value), " pid=");
}

bool label_is_internal(const struct profile *profile, const struct label *label) {
    const char *key = profile_text(profile, label->key);
    return *key && list_has_word(LABEL_VIRTUAL_THREAD " " LABEL_HANDED_AS " " LABEL_HANDED_FROM, key);
}

bool label_is_shown(const struct profile *profile, const struct label *label,
                    const struct report_settings *settings) {
    return (settings->all_labels && !label_is_internal(profile, label)) || label_is_own(profile, label) ||
           (settings->group_key && strcmp(settings->group_key, profile_text(profile, label->key)) == 0);
}

/* page/labels.js has the same list of keys. */
char *label_name(const struct profile *profile, const struct label *label) {
    const char *key = profile_text(profile, label->key), *value = profile_text(profile, label->value);
    const bool bare =
        !*key || (list_has_word("cpu sched category label process", key) && label_is_own(profile, label));
    char *text;
    return asprintf(&text, "[%s%s%s]", bare ? "" : key, bare ? "" : "=", value) < 0 ? NULL : text;
}

const char *frame_suffix(uint32_t kind, const struct name_style *style) {
    static const char *const java[] = {
        [KIND_INTERPRETED] = "_[0]", [KIND_C1] = "_[1]", [KIND_COMPILED] = "_[j]", [KIND_INLINED] = "_[i]"};
    if (kind == KIND_KERNEL)
        return "_[k]";
    if (kind_is_class(kind))
        return style->dotted ? "" : kind == KIND_CLASS ? "_[i]" : "_[k]";
    return style->annotated && kind < COUNT_OF(java) ? java[kind] : "";
}

char *label_short_name(const struct profile *profile, const struct label *label) {
    const char *key = profile_text(profile, label->key), *value = profile_text(profile, label->value);
    char *text;
    return label_is_own(profile, label)               ? strdup(value)
           : asprintf(&text, "%s=%s", key, value) < 0 ? NULL
                                                      : text;
}
