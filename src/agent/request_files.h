/* The log and the output files that a request names. */
#pragma once
#include "agent/request.h"

/* Logs from now on as its options say. */
bool request_open_log(struct request *request, struct error *error);
void request_close_log(struct request *request);

/* Of the next file. For the caller to free, or NULL. */
char *request_file_path(struct request *request, struct error *error);

/* Proves that the output file, if there is one for us to write, can be written. */
bool request_check_file(struct request *request, struct error *error);
