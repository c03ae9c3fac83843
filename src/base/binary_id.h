/* Identifies the file of an executable or a library. */
#pragma once
#include <stdint.h>

enum { BUILD_ID_MAX = 32 };

struct binary_id {
    uint8_t build_id[BUILD_ID_MAX];
    uint32_t build_id_size;
    /* Without a build id, the start of the file and the stamp must both agree. */
    uint32_t head_size;
    uint64_t head_hash;
    uint64_t stamp; /* a hash of its inode, size and time; 0 if it could not be reached */
};
