/* As Scopes.java, in C. */
#include "base/clock.h"
#include "include/sonde.h"

#include <inttypes.h>
#include <stdio.h>

int main(void) {
    enum { COUNT = 200000, ENDPOINTS = 4 };
    static const char *const endpoints[ENDPOINTS] = {"/checkout", "/search", "/cart", "/login"};
    uint64_t fastest = UINT64_MAX;
    if (sonde_execute("start,event=cpu", NULL))
        return 1;
    for (int batch = 0; batch < 100; batch++) {
        const uint64_t start = clock_now();
        for (int i = 0; i < COUNT; i++)
            sonde_label_end(sonde_label("endpoint", endpoints[i % ENDPOINTS]));
        const uint64_t time = clock_now() - start;
        fastest = time < fastest ? time : fastest;
    }
    printf("fastest %" PRIu64 "\n", fastest * 1000 / COUNT);
    return 0;
}
