/* What /proc says of a process. */
#pragma once
#include "base/array.h"

#include <sys/types.h>

typedef ARRAY(pid_t) pid_list;

/* The process that asks, also where /proc belongs to another PID namespace. */
enum { PROC_SELF = 0 };

struct proc_path {
    char text[320];
};
struct proc_path proc_path(pid_t pid, const char *entry);

/* Reads a whole file and adds a NUL. The caller frees the result. NULL and errno on failure. */
char *read_whole_file(const char *path, size_t *size_or_null);

/* The text after "NAME:" and its padding in a status file, or NULL. */
const char *proc_status_field(const char *status, const char *name);

/* Appends the entries of a folder whose names are numbers: processes, or the threads of one. */
bool proc_list_ids(const char *folder, pid_list *ids);

/* Without a descriptor, and far cheaper than a listing. A first thread that has ended counts. 0 if unknown.
 */
uint32_t proc_count_own_threads(void);

/* The value that a process started with, for the caller to free, or NULL. */
char *proc_environment(pid_t pid, const char *name);
