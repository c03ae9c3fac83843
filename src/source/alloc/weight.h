/* The statistics of sampling by bytes, for Java objects and for native blocks. */
#pragma once
#include <stdint.h>

/* How many bytes a sampled object stands for. Points lie at random in the stream of bytes, `interval` apart
 * on average, and the objects that hold one are sampled. This is the object's size over the chance of
 * that. */
uint64_t weight_of_sample(uint64_t size, uint64_t interval);

/* The bytes from any place to the next point. */
uint64_t weight_draw_gap(uint64_t interval);
