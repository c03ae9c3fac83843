/* One event's samples by call path, by method and by pool, in the form that fits the event. A wait ends at
 * the application's frame, as does the site of an allocation. Idle threads are set apart, and the JVM's own
 * work has three names in place of its frames. */
#pragma once
#include "analysis/groups.h"
#include "analysis/stack_roles.h"
#include "base/settings.h"

/* Node 0 is the root. A parent comes before its children. */
struct node {
    uint32_t parent, name;
    uint32_t first_child, next_sibling;
    struct amount total;
};

struct method_sum {
    uint32_t kind;             /* KIND_NOTE for a class, a state, or the JVM's work */
    struct amount self, total; /* a stack counts once in the total */
    bool is_own;               /* the application's */
    bool passes_on;            /* only a wrapper: one callee has nearly the same samples */
};

/* Every name is in `names`. Each list has the heaviest first. */
struct breakdown {
    struct strings names;
    ARRAY(struct node) nodes;
    struct method_sum *methods; /* by name */
    struct groups sites;        /* methods by self, each with a class or a state if the event has those */
    struct groups totals;       /* methods by total, except those with `passes_on` */
    struct groups pools, processes;
    struct groups idle; /* pools, each with the place where it waits */
    struct amount idle_total;
};

/* False when memory runs out. Call breakdown_clear either way. */
bool breakdown_build(struct breakdown *breakdown, const struct stack_roles *roles, uint32_t event,
                     struct name_style style);
void breakdown_clear(struct breakdown *breakdown);

static inline double breakdown_total(const struct breakdown *breakdown) {
    return breakdown->nodes.items->total.value;
}

static inline const char *breakdown_name(const struct breakdown *breakdown, uint32_t name) {
    return strings_get(&breakdown->names, name);
}

/* The names of a report: with dots, the same in every run, and without lines or tiers. */
static inline struct name_style style_of_methods(const struct report_settings *settings) {
    return (struct name_style){.simple = settings->style.simple,
                               .dotted = true,
                               .comparable = true,
                               .signatures = settings->style.signatures,
                               .libraries = settings->style.libraries};
}
