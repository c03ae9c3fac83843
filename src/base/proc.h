/* Reads information about a process from /proc. */
#pragma once
#include "base/array.h"
#include "base/bytes.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Every thread id is below this, whatever pid_max is. */
enum { THREAD_IDS = 1 << 22 };

typedef ARRAY(pid_t) pid_list;

/* The calling process. It also works where /proc belongs to another PID namespace. */
enum { PROC_SELF = 0 };

struct proc_path {
    char text[320];
};
struct proc_path proc_path(pid_t pid, const char *entry);
struct proc_path proc_thread_path(pid_t pid, pid_t tid, const char *entry);

/* Whether the kernel is gVisor, which stands in for Linux in some sandboxes. */
bool proc_is_gvisor(void);

/* Reads a whole file and adds a NUL. The caller frees the result. NULL and errno on failure. */
char *read_whole_file(const char *path, size_t *size_or_null);

/* For a file that is too long to hold. Set `fd`, which it owns and which may be -1, and zero the rest. */
struct line_reader {
    int fd;
    struct bytes buffer;
    size_t taken;
};

/* The next line without its newline, borrowed until the next call. NULL at the end or after an error. */
char *line_reader_next(struct line_reader *reader);
void line_reader_close(struct line_reader *reader);

/* The text after "NAME:" and its padding in a status file, or NULL. */
const char *proc_status_field(const char *status, const char *name);

/* The id in the innermost PID namespace that a status file gives, or 0. */
pid_t proc_status_inner_id(const char *status);

/* Appends the entries of a folder whose names are numbers: processes, or the threads of one. */
bool proc_list_ids(const char *folder, pid_list *ids);

/* Lists the ids that gettid returns, also where /proc belongs to an outer PID namespace. In that case,
 * proc_view_thread reports our own threads as hidden from then on. */
bool proc_list_own_threads(pid_list *ids);

/* Needs no descriptor, and is far cheaper than a listing. A main thread that has ended still counts. Returns
 * 0 if the number is unknown. */
uint32_t proc_count_own_threads(void);

/* Returns the variable's value at the process's start, for the caller to free, or NULL. */
char *proc_environment(pid_t pid, const char *name);

/* The kernel's name for a thread, or an empty one. */
void proc_read_name(pid_t pid, pid_t tid, char name[16]);

/* The id that a thread has in its own PID namespace; `tid` if it is gone. */
pid_t proc_inner_id(pid_t pid, pid_t tid);

/* Whether an entry in the process's /proc folder, such as "ns/net" or "root", refers to the same thing as
 * ours. */
enum proc_likeness { PROC_UNKNOWN, PROC_SAME, PROC_DIFFERS };
enum proc_likeness proc_compare_with_ours(pid_t pid, const char *entry);

/* 0 if the process is gone. */
pid_t proc_parent(pid_t pid);

struct kernel_view {
    enum { VIEW_HIDDEN, VIEW_RUNNING, VIEW_BLOCKED } status;
    long call;
    uintptr_t sp, pc;
};

/* Reads where a thread is blocked. The kernel hides that, and errno is set, under gVisor and in a process
 * that is not dumpable, even from the process itself. */
struct kernel_view proc_view_thread(pid_t pid, pid_t tid);

/* The same in two steps, since opening costs twice as much as reading. The descriptor may be -1. */
int proc_open_view(pid_t pid, pid_t tid);
struct kernel_view proc_read_view(int fd, pid_t pid, pid_t tid);

/* Returns a thread through which /proc shows the process's memory and files. The main thread no longer does
 * after pthread_exit. Returns -1 for a process that has ended, and for a kernel thread. */
pid_t proc_living_thread(pid_t pid);

/* The mappings of a process, as /proc lists them. */
struct mapping {
    uint64_t low, high, offset, inode;
    const char *path; /* or a word in brackets, or empty */
    bool is_code, is_writable, is_accessible;
};

struct maps {
    struct line_reader lines;
};

/* On failure it sets errno, and the list is empty. Call maps_close in either case. */
bool maps_open(struct maps *maps, pid_t pid);
void maps_close(struct maps *maps);

/* Returns the mappings in order of address. A path is valid until the next call. */
bool maps_next(struct maps *maps, struct mapping *mapping);

/* The length of the path without the suffix " (deleted)". */
size_t mapping_path_size(const char *path);
