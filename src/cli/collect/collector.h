/* Something that samples processes for a collection: an attached JVM, the agents of a launched command, or
 * the CLI itself from outside. */
#pragma once
#include "base/error.h"
#include "base/settings.h"
#include "cli/collect/merged_profile.h"
#include "options/options.h"
#include "outside/outside.h"

struct collector {
    int descriptor;   /* `serve` is due when it can be read */
    bool has_rings;   /* `serve` never waits, and may be called at any time */
    bool owes_period; /* `serve` has yet to hand over the period that end_period has ended */
    uint64_t samples;
    const char *ending; /* static: why it has nothing more to sample, or NULL */
    pid_t data_holder;  /* a process that still has the data afterwards, or 0 */

    /* If `serve` or `finish` fails, only `release` may be called afterwards. */
    bool (*serve)(struct collector *collector, struct merged_profile *merged, struct error *error);
    bool (*finish)(struct collector *collector, struct merged_profile *merged, struct error *error);

    /* About twenty times a second. */
    void (*maintain)(struct collector *collector, struct merged_profile *merged);

    /* Hands over the samples so far, or asks an agent for them, and goes on. */
    void (*end_period)(struct collector *collector, struct merged_profile *merged);

    /* Tells it that `finish` is about to be called, so that many can stop at once. May be NULL. */
    void (*stop)(struct collector *collector);

    void (*release)(struct collector *collector);
};

/* A collection's run in a JVM that was there already. `library` is NULL for our own. The caller releases the
 * result, if not NULL. */
struct collector *attached_start(pid_t pid, const char *library, const struct options *options,
                                 struct error *error);

/* A collection's processes that have no agent. As outside_new. The caller releases the result, if not
 * NULL. */
struct collector *from_outside_start(const struct sampling_settings *settings, const char *agent_name_or_null,
                                     struct error *error);

/* Returns the sampler of a collector from from_outside_start, to which processes can be added. Borrowed. */
struct outside *from_outside_sampler(const struct collector *collector);
