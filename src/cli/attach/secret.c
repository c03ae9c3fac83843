#include "cli/attach/secret.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

bool secret_new(struct secret *secret, struct error *error) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return fail_errno(error, "Cannot get random bytes");
    snprintf(secret->text, sizeof secret->text, "%016" PRIx64, random);
    return true;
}
