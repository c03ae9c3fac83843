/* Finds, among the names that it is offered, the one that a misspelt word was meant to be. */
#pragma once
#include "base/perf_settings.h"

/* Set `word`, which it borrows, and zero the rest. */
struct nearest {
    const char *word;
    unsigned distance;
    char name[PERF_TEXT_BYTES]; /* empty while none is near enough */
};

void nearest_offer(struct nearest *nearest, const char *name);

/* Offers each word of a list that has one space between them. */
void nearest_offer_words(struct nearest *nearest, const char *list);

void nearest_offer_files(struct nearest *nearest, const char *folder);

/* "; did you mean NAME?", or nothing. */
struct advice {
    char text[PERF_TEXT_BYTES + 32];
};
struct advice nearest_advice(const struct nearest *nearest);
