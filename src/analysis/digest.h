/* The content of a report, which `-o report` writes for people and `-o json` for programs. */
#pragma once
#include "analysis/delays.h"
#include "analysis/explained_calls.h"
#include "analysis/findings.h"
#include "analysis/memory.h"
#include "analysis/method_detail.h"
#include "analysis/pruned_tree.h"
#include "profile/health.h"

struct event_digest {
    uint32_t event;
    struct health health;
    struct breakdown breakdown;
    struct pruned_tree tree;
    struct growing_places growth;
};

struct digest {
    struct profile profile; /* a view with the samples that the settings select */
    struct stack_roles roles;
    struct findings findings;
    struct explained_calls calls;
    struct pause_totals pauses;
    struct awaited_threads holders, late_threads;
    struct resident_sizes resident;
    ARRAY(struct event_digest) events; /* those that have samples, with traced calls last */
    struct method_detail method;       /* if the settings ask for one */
};

/* A page adds up the samples by itself, and lists the slow calls of every name. */
enum digest_extent { DIGEST_FOR_PAGE, WHOLE_DIGEST };

/* It borrows the profile. The caller owns the result, if not NULL. */
struct digest *digest_new(const struct profile *profile, const struct report_settings *settings,
                          enum digest_extent extent);
void digest_free(struct digest *digest_or_null);
