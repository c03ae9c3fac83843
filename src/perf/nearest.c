#include "perf/nearest.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 64 };

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

/* How many characters must be added, dropped, changed or swapped. Case is ignored. */
static unsigned distance(const char *a, size_t a_size, const char *b, size_t b_size) {
    unsigned rows[3][LONGEST + 1] = {{0}};
    for (unsigned i = 0; i <= a_size; i++) {
        unsigned *row = rows[i % 3];
        const unsigned *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (unsigned j = 0; j <= b_size; j++) {
            row[j] = i + j;
            if (i && j)
                row[j] = least(least(above[j], row[j - 1]) + 1,
                               above[j - 1] + (tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

static void offer(struct nearest *nearest, const char *name, size_t size) {
    const size_t word_size = strlen(nearest->word), most = (word_size + 1) / 3;
    if (size > LONGEST || word_size > LONGEST || size > word_size + most || word_size > size + most)
        return;
    const unsigned found = distance(nearest->word, word_size, name, size);
    if (found <= most && (!*nearest->name || found < nearest->distance)) {
        nearest->distance = found;
        snprintf(nearest->name, sizeof nearest->name, "%.*s", (int)size, name);
    }
}

void nearest_offer(struct nearest *nearest, const char *name) {
    offer(nearest, name, strlen(name));
}

void nearest_offer_words(struct nearest *nearest, const char *list) {
    for (size_t size; *list; list += size + (list[size] == ' '))
        offer(nearest, list, size = strcspn(list, " "));
}

void nearest_offer_files(struct nearest *nearest, const char *folder) {
    DIR *files = opendir(folder);
    if (!files)
        return;
    for (const struct dirent *file; (file = readdir(files)) != NULL;)
        if (*file->d_name != '.')
            nearest_offer(nearest, file->d_name);
    closedir(files);
}

struct advice nearest_advice(const struct nearest *nearest) {
    struct advice advice = {""};
    if (*nearest->name)
        snprintf(advice.text, sizeof advice.text, "; did you mean %s?", nearest->name);
    return advice;
}
