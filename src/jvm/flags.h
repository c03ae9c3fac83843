/* HotSpot's -XX flags. Not signal-safe. */
#pragma once
#include "jvm/layout.h"

/* `absent` is the answer if this JVM has no such flag. */
bool flag_is_on(const struct layout *layout, const char *name, bool absent);

/* Sets a boolean flag, unless the user has. */
void flag_change_default(const struct layout *layout, const char *name, bool value);
