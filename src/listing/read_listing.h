/* Finds the source code of a profile's hot lines, in folders and in jars. Only the CLI and the converter have
 * this. */
#pragma once
#include "analysis/listing.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"

/* A source that cannot be read only gives a warning, so that the profile is never lost because of it. False
 * when memory runs out. Call listing_clear in either case. */
bool listing_read(struct listing *listing, const struct profile *profile, const pattern_list *paths,
                  const struct log *log);
void listing_clear(struct listing *listing);
