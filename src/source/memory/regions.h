/* The mappings that the program has made during the run, each with the sample of its call. There is one table
 * in the process. Any thread may call. */
#pragma once
#include "source/copy_entry.h"

struct region {
    uintptr_t low, high;
    sample_handle sample;
};

/* In order, and they do not overlap. */
typedef ARRAY(struct region) region_list;

/* No other call may overlap these two. Opening forgets what a parent process had in the table. */
void regions_open(void);
void regions_close(void);

/* Takes the place of whatever was at those addresses. With no sample, nothing does. */
void regions_set(struct region region);

/* Replaces the list's content. False when memory runs out. */
bool regions_copy(region_list *copy);

void regions_carry_over(struct entry_copier *copier);

/* The first that ends above the address, or the count. */
uint32_t regions_find(const region_list *regions, uintptr_t address);
