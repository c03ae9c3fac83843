/* A word that nobody can guess. */
#pragma once
#include "base/error.h"

struct secret {
    char text[17];
};

bool secret_new(struct secret *secret, struct error *error);
