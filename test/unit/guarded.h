/* Tests that run under the peek guard, each with a store and a list of modules of its own. */
#pragma once
#include "native/symbols.h"
#include "unit/scratch.h"

extern struct store *store;
extern struct modules *modules;
extern char workspace[TRACE_WORKSPACE_BYTES];

void guarded_run(void **test);
#define guarded_test(name)                                                                                   \
    { #name, guarded_run, scratch_enter, scratch_leave, (void *)(name) }

/* Each test starts without those that let root open a deleted library. Gives whether it has them now. */
bool use_privileges(bool wanted);

/* Fails the test if the command fails. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The path of a build of fixtures/plugin.c, valid until the next call. */
const char *plugin_path(const char *build);

/* Both fail the test rather than return NULL. */
void *plugin_open(const char *path);
void *plugin_symbol(void *library, const char *name);

/* What the symbols of a module call an address, for the caller to free, or NULL. */
char *name_in_module(const struct module *module, uintptr_t address);
char *name_with(struct module_symbols *known, const struct module *module, uintptr_t address);
