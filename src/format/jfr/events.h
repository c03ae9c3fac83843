/* Encodes a profile as the events of a chunk. */
#pragma once
#include "base/settings.h"
#include "format/jfr/chunk.h"

/* Leaves room for the header, and writes what readers need before any sample. `file_size` is the number of
 * bytes before the chunk. It must be exact, because it keeps the pool keys of different chunks apart, and
 * readers carry keys from chunk to chunk. */
void jfr_begin_chunk(struct jfr_chunk *chunk, const struct report_settings *settings, uint64_t file_size);

/* The CPU time, the losses and the notes. A reader adds up the first two. */
void jfr_add_run(struct jfr_chunk *chunk, bool is_finished);

/* Writes the samples, the frees, the intervals and the series. */
void jfr_add_samples(struct jfr_chunk *chunk);

void jfr_fill_header(uint8_t header[JFR_HEADER_SIZE], const struct jfr_chunk *chunk, uint64_t size,
                     uint64_t pools_offset, uint64_t duration);
