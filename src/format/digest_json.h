/* The parts of `-o json` that a page holds too. docs/report.schema.json describes them. */
#pragma once
#include "analysis/comparison.h"
#include "analysis/digest.h"
#include "format/json_writer.h"

/* Each writes one member of the object that is open. */
void json_add_findings(struct json_writer *json, const struct digest *digest);
void json_add_calls(struct json_writer *json, const struct digest *digest, uint32_t most_calls);
void json_add_awaited_threads(struct json_writer *json, const char *key, const struct awaited_threads *found);
void json_add_comparison(struct json_writer *json, const struct comparison *comparison);
