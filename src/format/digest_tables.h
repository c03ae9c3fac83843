/* The tables of `-o report`. Each begins with an empty line, and is left out if it would have no row. */
#pragma once
#include "analysis/comparison.h"
#include "analysis/digest.h"
#include "analysis/listing.h"
#include "base/writer.h"

void write_self_table(const struct event_digest *event, uint64_t unit, const char *heading, uint32_t rows,
                      struct writer *out);
void write_total_table(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out);
void write_call_tree(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out);
void write_pool_tables(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out);
void write_idle_table(const struct event_digest *event, uint64_t unit, uint32_t rows, struct writer *out);
void write_method_tables(const struct digest *digest, const struct listing *listing_or_null, uint32_t rows,
                         struct writer *out);

/* The whole report of a comparison. */
void write_comparison(const struct comparison *comparison, uint32_t rows, struct writer *out);
