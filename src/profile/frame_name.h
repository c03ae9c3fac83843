/* Spells a frame in the style that the user chose. */
#pragma once
#include "base/settings.h"
#include "profile/profile.h"

/* For the caller to free, or NULL. It has no suffix. */
char *frame_name(const struct profile *profile, const struct frame *frame, const struct name_style *style);

/* As "[main tid=12]", with `prefix` after the bracket. For the caller to free, or NULL. */
char *thread_name(const struct profile *profile, const struct thread *thread, const char *prefix);

/* As "[tenant=a]", or "[CPU-3]" where the value says it all. For the caller to free, or NULL. */
char *label_name(const struct profile *profile, const struct label *label);

/* What collapsed and text output append to show the kind, such as "_[k]". Static; often empty. */
const char *frame_suffix(uint32_t kind, const struct name_style *style);
