/* Makes a frame from a name alone, as text formats and pprof give it. */
#pragma once
#include "profile/merge.h"

/* Written in the plain or the annotated style, it reads as it did. The kind is a guess if the name has no
 * suffix. */
struct frame frame_from_text(struct merger *merger, const char *text, size_t size);
