#include "converter/fractions.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

#define FACT_SCALE "counts multiplied by"

bool weight_parse(const char *text, size_t size, long double *weight) {
    enum { SAFE_DIGITS = 19 };
    uint64_t whole = 0;
    size_t digits = 0;
    for (; digits < size && digits < SAFE_DIGITS && isdigit((unsigned char)text[digits]); digits++)
        whole = 10 * whole + (uint64_t)(text[digits] - '0');
    *weight = (long double)whole;
    if (digits == size)
        return size != 0;
    char copy[128] = "", *end;
    memcpy(copy, text, size < sizeof copy ? size : 0);
    /* An exponent needs a sign, or a point before it. Otherwise a name such as 12e4 would count as a
     * number. */
    if ((!digits && *copy != '.') || strspn(copy, "0123456789.eE+-") != size ||
        (strpbrk(copy, "eE") && !strpbrk(copy, ".+-")))
        return false;
    *weight = strtold(copy, &end);
    return !*end;
}

uint64_t weight_rounded(long double weight) {
    if (weight >= (long double)INT64_MAX)
        return weight > (long double)INT64_MAX ? UINT64_MAX : INT64_MAX;
    return (uint64_t)(weight + 0.5L);
}

uint64_t weight_scaled(const struct loader *loader, long double weight) {
    return weight_rounded(weight * (long double)loader->scale);
}

static void multiply(struct profile *profile, uint64_t factor) {
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        struct sample *sample = &profile->samples.items[i];
        if (sample->event < profile->events.count &&
            profile->events.items[sample->event].unit == UNIT_EVENTS) {
            sample->count = saturated_product(sample->count, factor);
            sample->value = saturated_product(sample->value, factor);
        }
    }
}

/* Allows for the rounding error of the double from which the number was printed. */
static bool is_whole(long double weight) {
    const long double miss = weight - (long double)weight_rounded(weight), noise = weight * 4 * DBL_EPSILON;
    return weight >= (long double)INT64_MAX || (miss <= noise && miss >= -noise);
}

void scale_to_fit(struct loader *loader, long double weight) {
    for (; loader->scale < MAX_SCALE && !is_whole(weight * (long double)loader->scale); loader->scale *= 10)
        multiply(loader->merger.profile, 10);
}

static void set_fact(struct profile *profile, uint64_t scale) {
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, scale);
    if (!profile_fact(profile, FACT_SCALE))
        profile_add_fact(profile, FACT_SCALE, text);
    for (uint32_t i = 0; i < profile->facts.count; i++)
        if (strcmp(profile_text(profile, profile->facts.items[i].key), FACT_SCALE) == 0)
            profile->facts.items[i].value = strings_add(&profile->strings, text);
}

void scale_record(struct loader *loader) {
    if (loader->scale > 1)
        set_fact(loader->merger.profile, loader->scale);
}

uint64_t scale_of(const struct profile *profile) {
    const char *text = profile_fact(profile, FACT_SCALE);
    const uint64_t stated = text ? strtoull(text, NULL, 10) : 1;
    uint64_t scale = 1;
    while (scale < stated && scale < MAX_SCALE)
        scale *= 10;
    return scale;
}

uint64_t scale_unify(struct profile *one, struct profile *other) {
    const uint64_t first = scale_of(one), second = scale_of(other), common = first > second ? first : second;
    if (first == second)
        return 0;
    struct profile *lesser = first < second ? one : other;
    multiply(lesser, common / scale_of(lesser));
    set_fact(lesser, common);
    return common;
}
