/* How many bytes a sampled object stands for. */
#pragma once
#include <stdint.h>

/* The JVM picks points at random in the stream of bytes, `interval` apart on average, and samples the objects
 * that hold one. This is the object's size over the chance of that. */
uint64_t weight_of_sample(uint64_t size, uint64_t interval);

/* Before JDK 25 the JVM miscounts that stream. So the part of the weight that stands for other objects grows
 * or shrinks with the thread's `debt`: what it allocated before this sample's share, less what its earlier
 * samples stood for. */
uint64_t weight_with_debt(uint64_t size, uint64_t interval, int64_t debt);
