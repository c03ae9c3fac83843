/* Says in a few sentences what stands out in a profile. */
#pragma once
#include "analysis/stack_roles.h"

enum { FINDING_BYTES = 512 };

/* Its texts are single lines. */
struct finding {
    const char *rule, *advice; /* static */
    char statement[FINDING_BYTES], evidence[FINDING_BYTES];
    char frame[FINDING_BYTES]; /* a part of the name of the frame to look at, or empty */
    uint32_t event;            /* in which to look */
    double share;              /* its size, as a part of what the statement compares it with */
};

struct findings {
    ARRAY(struct finding) list; /* those about the profile's quality first, and then the largest */
};

/* False when memory runs out. Free the list either way. */
bool findings_find(struct findings *findings, const struct stack_roles *roles);
