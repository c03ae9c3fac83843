/* Pyroscope's default limits, as they apply to --label. */
#pragma once

/* A series may have 30 labels. The rest is for the server's own, and for those of the samples. */
enum { MAX_PUSH_LABELS = 20 };
enum { MAX_PUSH_KEY_BYTES = 1024, MAX_PUSH_VALUE_BYTES = 2048 };
