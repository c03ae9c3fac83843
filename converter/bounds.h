/* An input that exceeds one of these limits is refused. docs/converter.md lists them. */
#pragma once

enum {
    MAX_LINE_BYTES = 16 << 20, /* also of an event that we use, and of a chunk's metadata */
    MAX_WHOLE_BYTES =
        1 << 30, /* of what must be in memory at once: protobuf, JSON, a page, a chunk's pools */
    MAX_JSON_VALUE_BYTES = 4 << 20, /* of a part that is parsed at once, such as a frame or a stack */
    MAX_JSON_NESTING = 2048,
    MAX_REVERSED_FRAMES = 1 << 24, /* in all the stacks of a reversed flame graph */
    MAX_STACK_DEPTH = 100000,
    MAX_INLINE_DEPTH = 1000,
    MAX_NESTING = 32, /* of JFR's types, and of its metadata */
    MAX_EVENT_KINDS = 64,
    MAX_LABELS = 256,          /* on one sample */
    MAX_JFR_EVENTS = 50000000, /* in an output, which is made in memory */
};
