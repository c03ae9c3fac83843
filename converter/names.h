/* Makes frames, threads and stacks from names alone, as most formats give them. */
#pragma once
#include "converter/bounds.h"
#include "profile/merge.h"

/* Rows of frames, the leaf first. */
typedef ARRAY(uint32_t) frame_list;

/* Parses a name in the plain or the annotated style, so that it prints the same again. If the name has no
 * suffix, the kind is a guess. */
struct frame frame_from_text(struct merger *merger, const char *text, size_t size);

/* For a name with no suffix. KIND_COUNT asks for a guess. */
struct frame frame_of_kind(struct merger *merger, const char *text, size_t size, uint32_t kind);

/* Appends the frames of a name that a JIT compiler gave. There are several if it lists inlined methods. */
void add_jit_frames(struct merger *merger, const char *text, size_t size, frame_list *frames);

/* Puts the frames on top of `caller`, and empties the list. A stack with no frame at all is "[unknown]". */
uint32_t stack_from_frames(struct merger *merger, uint32_t caller, frame_list *frames);

enum { MAX_ROOT_BYTES = 1024 }; /* how much of a name to give to take_root */

/* If the sample has no frame yet and the name stands for a thread or a process, such as "[main tid=7]", sets
 * the sample's thread or process. */
bool take_root(struct merger *merger, const char *text, size_t size, struct sample *sample);

static inline bool may_be_root(const char *text, size_t size, const struct sample *sample) {
    return !sample->stack && !sample->thread && size > 2 && *text == '[' && text[size - 1] == ']';
}
