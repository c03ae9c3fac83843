/* One method's callers, callees and lines. A stack counts once in each row, even if it is recursive. */
#pragma once
#include "analysis/groups.h"
#include "analysis/stack_roles.h"
#include "base/settings.h"

/* Every name is in `names`. Each list has the heaviest first. */
struct method_detail {
    struct strings names;
    uint32_t name, event; /* the name is 0 if no method matches */
    uint32_t owner;       /* a string of the profile: its Java class, or 0 */
    struct amount total, self;
    double whole;          /* of the event */
    struct groups matches; /* all the methods that match, by their totals */
    struct groups callers, callees;
    struct groups lines; /* with a line's number for its name */
};

/* For the heaviest method whose name has settings->method in it, as text or else as a regular expression, in
 * the first event that has one. False when memory runs out. Call method_detail_clear either way. */
bool method_detail_find(struct method_detail *detail, const struct stack_roles *roles,
                        const struct report_settings *settings);
void method_detail_clear(struct method_detail *detail);
