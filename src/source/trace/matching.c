#include "source/trace/matching.h"

#include "base/hash_table.h"
#include "base/text.h"
#include "perf/nearest.h"
#include "source/trace/timing.h"

#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MOST_NAMED = 3, NAME_BYTES = 160, FAR = 1000 };

/* The nearest few, in no order. */
struct candidates {
    unsigned distance, count;
    char names[MOST_NAMED][NAME_BYTES];
};

struct outcome_of_pattern {
    bool has_class, has_method, has_code;
    struct candidates near;
};

struct mentions {
    uint32_t count;
    char texts[MOST_NAMED][2 * NAME_BYTES];
};

/* No JNI call is made under the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct method_patterns patterns;
    struct outcome_of_pattern outcomes[MAX_METHOD_PATTERNS];
    struct idmap class_states; /* by a hash of the name */
    struct mentions refusals, intrinsics;
    uint32_t methods;
} run;

void matching_begin(const struct method_patterns *patterns) {
    static uint32_t runs;
    pthread_mutex_lock(&lock);
    idmap_clear(&run.class_states);
    memset(&run, 0, sizeof run);
    run.patterns = *patterns;
    tracing_run = ++runs;
    pthread_mutex_unlock(&lock);
}

void matching_end(void) {
    pthread_mutex_lock(&lock);
    tracing_run = run.patterns.count = 0;
    pthread_mutex_unlock(&lock);
}

static bool is_ours(const char *owner) {
    return starts_with(owner, "sonde/Java/") || strcmp(owner, "java/lang/SondeCalls") == 0;
}

enum class_state matching_class_state(const char *owner) {
    uint32_t state = CLASS_UNWANTED;
    pthread_mutex_lock(&lock);
    if (!idmap_get(&run.class_states, XXH3_64bits(owner, strlen(owner)), &state) && !is_ours(owner))
        for (uint32_t i = 0; i < run.patterns.count && !state; i++)
            state = method_pattern_fits_class(&run.patterns, i, owner) ? CLASS_WANTED : CLASS_UNWANTED;
    pthread_mutex_unlock(&lock);
    return state;
}

void matching_set_class_state(const char *owner, enum class_state state) {
    const uint64_t key = XXH3_64bits(owner, strlen(owner));
    uint32_t earlier = 0;
    pthread_mutex_lock(&lock);
    idmap_get(&run.class_states, key, &earlier);
    idmap_put(&run.class_states, key, state > earlier ? state : earlier);
    pthread_mutex_unlock(&lock);
}

/* As the user spells it. For the caller to free, or NULL. */
static char *full_name(const char *owner, const char *name_or_null) {
    char *text;
    if (asprintf(&text, "%s%s%s", owner, name_or_null ? "." : "", name_or_null ? name_or_null : "") < 0)
        return NULL;
    for (char *at = text; (at = memchr(at, '/', strlen(owner) - (size_t)(at - text))) != NULL;)
        *at = '.';
    return text;
}

static void keep_if_nearest(struct candidates *near, unsigned distance, const char *name) {
    if (!near->count || distance < near->distance)
        *near = (struct candidates){.distance = distance};
    for (unsigned i = 0; i < near->count; i++)
        if (strncmp(near->names[i], name, NAME_BYTES - 1) == 0)
            return;
    if (distance == near->distance && near->count < MOST_NAMED)
        snprintf(near->names[near->count++], NAME_BYTES, "%s", name);
}

static unsigned distance_between(const char *word, const char *name) {
    struct nearest nearest = {.word = word};
    nearest_offer(&nearest, name);
    return *nearest.name ? nearest.distance : FAR;
}

/* Where only the descriptor differs, that is shown. */
static void offer_method(uint32_t index, const char *name, const char *descriptor) {
    const char *wanted = run.patterns.text + run.patterns.items[index].method;
    char text[NAME_BYTES];
    snprintf(text, sizeof text, "%s%s", name, strcmp(wanted, name) == 0 ? descriptor : "");
    if (*name != '<' || *wanted == '<')
        keep_if_nearest(&run.outcomes[index].near, distance_between(wanted, name), text);
}

static void mention(struct mentions *mentions, const char *owner, const char *name_or_null,
                    const char *why_or_null) {
    char *name = full_name(owner, name_or_null), text[sizeof *mentions->texts];
    snprintf(text, sizeof text, why_or_null ? "%.150s (%.160s)" : "%.150s", name ? name : owner, why_or_null);
    free(name);
    pthread_mutex_lock(&lock);
    bool is_new = true;
    for (uint32_t i = 0; i < mentions->count && i < MOST_NAMED; i++)
        is_new &= strcmp(mentions->texts[i], text) != 0;
    if (is_new && mentions->count++ < MOST_NAMED)
        memcpy(mentions->texts[mentions->count - 1], text, sizeof text);
    pthread_mutex_unlock(&lock);
}

void matching_note_refusal(const char *owner, const char *name_or_null, const char *why) {
    mention(&run.refusals, owner, name_or_null, why);
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < run.patterns.count; i++)
        if (!run.outcomes[i].has_class && method_pattern_fits_class(&run.patterns, i, owner))
            run.outcomes[i] = (struct outcome_of_pattern){true, true, .has_code = true};
    pthread_mutex_unlock(&lock);
}

void matching_note_intrinsic(const char *owner, const char *name) {
    mention(&run.intrinsics, owner, name, NULL);
}

/* Of several patterns that fit, the last one gives the threshold. */
int32_t matching_choose(const char *owner, const char *name, const char *descriptor, bool has_code) {
    int32_t flags = 0;
    uint64_t threshold = 0;
    pthread_mutex_lock(&lock);
    const uint32_t number = tracing_run;
    for (uint32_t i = 0; i < run.patterns.count; i++) {
        struct outcome_of_pattern *outcome = &run.outcomes[i];
        if (!method_pattern_fits_class(&run.patterns, i, owner))
            continue;
        if (!outcome->has_class)
            *outcome = (struct outcome_of_pattern){.has_class = true};
        if (method_pattern_fits_method(&run.patterns, i, name, descriptor)) {
            outcome->has_method = true;
            outcome->has_code |= has_code;
            flags |= run.patterns.items[i].is_counted ? METHOD_COUNTED : METHOD_TRACED;
            threshold = run.patterns.items[i].is_counted ? threshold : run.patterns.items[i].threshold;
        } else if (!outcome->has_method) {
            offer_method(i, name, descriptor);
        }
    }
    run.methods += flags && has_code;
    pthread_mutex_unlock(&lock);
    if (!flags || !has_code)
        return 0;
    char *text = full_name(owner, name);
    struct timed_name *timed = text ? timed_name_for(EVENT_TRACE, text, threshold) : NULL;
    free(text);
    if (!timed) {
        matching_note_refusal(owner, name, "there are too many methods");
        return 0;
    }
    if (atomic_exchange(&timed->run, number) != number)
        timed->before_super = 0;
    return flags | (int32_t)timed->number;
}

bool matching_lacks_class(void) {
    bool lacks = false;
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < run.patterns.count; i++)
        lacks |= !run.outcomes[i].has_class;
    pthread_mutex_unlock(&lock);
    return lacks;
}

static const char *last_part(const char *owner) {
    const char *simple = file_name_of(owner), *dollar = strrchr(simple, '$');
    return dollar && dollar[1] ? dollar + 1 : simple;
}

/* The usual mistakes are a missing package, and a dot for the $ of a nested class. */
void matching_offer_class(const char *owner) {
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < run.patterns.count && !is_ours(owner); i++) {
        const char *wanted = run.patterns.text + run.patterns.items[i].owner;
        const unsigned distance =
            run.outcomes[i].has_class ? FAR : distance_between(last_part(wanted), last_part(owner));
        char *name = distance < FAR ? full_name(owner, NULL) : NULL;
        if (name)
            keep_if_nearest(&run.outcomes[i].near, 2 * distance + (distance_between(wanted, owner) == FAR),
                            name);
        free(name);
    }
    pthread_mutex_unlock(&lock);
}

uint32_t matching_count(void) {
    pthread_mutex_lock(&lock);
    const uint32_t methods = run.methods;
    pthread_mutex_unlock(&lock);
    return methods;
}

static void describe_pattern(uint32_t index, struct writer *out) {
    const struct outcome_of_pattern *outcome = &run.outcomes[index];
    const char *given = run.patterns.text + run.patterns.items[index].given;
    if (outcome->has_code)
        return;
    if (outcome->has_method) {
        writer_printf(
            out,
            "%s is abstract or native. Name a class that has the code, since subclasses are not matched\n",
            given);
        return;
    }
    writer_printf(out,
                  outcome->has_class ? "No method matches %s, and inherited ones do not count"
                                     : "No class that is loaded so far matches %s",
                  given);
    for (unsigned i = 0; i < outcome->near.count; i++)
        writer_printf(out, "%s%s",
                      i                               ? ", "
                      : outcome->near.distance == FAR ? ". The class has "
                                                      : ". The nearest: ",
                      outcome->near.names[i]);
    writer_add_char(out, '\n');
}

static void describe_mentions(const struct mentions *mentions, const char *opening, struct writer *out) {
    for (uint32_t i = 0; i < mentions->count && i < MOST_NAMED; i++)
        writer_printf(out, "%s%s", i ? ", " : opening, mentions->texts[i]);
    if (mentions->count > MOST_NAMED)
        writer_printf(out, " and %u more", mentions->count - MOST_NAMED);
    writer_add_text(out, mentions->count ? "\n" : "");
}

static void describe_constructors(struct writer *out) {
    const struct timed_name *first = NULL;
    unsigned long long calls = 0;
    for (uint32_t number = 1; number < MAX_TIMED_NAMES && timed_name_numbered(number); number++) {
        const struct timed_name *name = timed_name_numbered(number);
        const int32_t missing = name->run == tracing_run ? name->before_super : 0;
        calls += missing > 0 ? (unsigned)missing : 0;
        first = !first && missing > 0 ? name : first;
    }
    if (first)
        writer_printf(out,
                      "%llu of the constructors' calls have no time, as in %.150s. They threw, or were still "
                      "running, before the superclass's constructor returned\n",
                      calls, first->text);
}

void matching_describe(struct writer *out) {
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < run.patterns.count; i++)
        describe_pattern(i, out);
    describe_mentions(&run.refusals, "Not rewritten, so their calls are missing: ", out);
    describe_mentions(&run.intrinsics,
                      "Calls from compiled code may be missing, since the JVM has its own code for ", out);
    pthread_mutex_unlock(&lock);
    describe_constructors(out);
}
