#include "format/title.h"

#include "base/text.h"

static const char *default_title(const struct profile *profile) {
    static const char *const titles[][2] = {{EVENT_NAME_CPU, "CPU profile"},
                                            {EVENT_NAME_WALL, "Wall-clock profile"},
                                            {EVENT_NAME_ALLOC, "Allocation profile"},
                                            {EVENT_NAME_LIVE, "Live object profile"},
                                            {EVENT_NAME_LOCK, "Lock profile"}};
    for (size_t i = 0; profile->events.count == 1 && i < COUNT_OF(titles); i++)
        if (strcmp(profile_text(profile, profile->events.items[0].name), titles[i][0]) == 0)
            return titles[i][1];
    return "Profile";
}

char *report_title(const struct profile *profile, const struct report_settings *settings) {
    const char *title = settings->title      ? settings->title
                        : settings->baseline ? "Difference"
                                             : default_title(profile);
    return text_to_utf8(title, strlen(title));
}
