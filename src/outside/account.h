/* Makes a profile of what a subject has gathered, and says what it lacks. Needs the peek guard. */
#pragma once
#include "outside/subject.h"

/* The subject goes on with no samples. The caller owns the result, which is NULL when memory runs out. */
struct profile *account_take(struct outside_subject *subject, const struct ring_plan *plan);
