/* Brings running processes into a collection: those that are selected at its start, and those that come
 * later. A JVM gets the agent, and any other process is sampled from outside. */
#pragma once
#include "base/hash_table.h"
#include "cli/collect/collection.h"
#include "cli/select.h"

/* Set the first two, which it borrows, and zero the rest. */
struct intake {
    struct selector *selector;
    struct collection *collection;
    struct idmap verdicts;  /* on the selected processes that are not sampled from outside */
    pid_list starting_jvms; /* sampled from outside until they can be attached to */
    uint64_t next_search;
    uint32_t late_notes;
};

/* Returns false if no process could be added. If one of several cannot be profiled, the profile only gets a
 * note. */
bool intake_begin(struct intake *intake, const pid_list *pids, struct error *error);

/* Call several times a second. */
void intake_go_on(struct intake *intake);

/* The sampler of the collection's processes that have no agent, or NULL. */
struct outside *intake_outside(const struct intake *intake);

void intake_clear(struct intake *intake);
