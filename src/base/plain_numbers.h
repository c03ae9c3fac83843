/* Makes this thread print 1.5 with a point for a while, whatever locale the application chose. */
#pragma once
#include <locale.h>

/* Returns what to pass to plain_numbers_end. If memory runs out, the locale stays as it is. */
static inline locale_t plain_numbers_begin(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    return plain ? uselocale(plain) : NULL;
}

static inline void plain_numbers_end(locale_t earlier) {
    if (earlier)
        freelocale(uselocale(earlier));
}
