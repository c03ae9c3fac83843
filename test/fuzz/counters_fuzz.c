/* The input is a JVM's hsperfdata file. */
#include "cli/target/counters.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = counter_text_in((const char *)data, size, "sun.name");
    if (text && !memmem(data, size, text, strlen(text)))
        abort();
    free(text);
    return 0;
}
