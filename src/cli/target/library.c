#include "cli/target/library.h"

#include "base/array.h"
#include "base/executable.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEAD_BYTES = 1 << 16 };

static const char *libc_name(bool musl) {
    return musl ? "musl" : "glibc";
}

/* The names of the needed libraries come soon after the ELF headers. On Alpine, musl is named
 * libc.musl-CPU.so.1. */
bool library_fits(int file, const char *path, bool musl, struct error *error) {
    char head[HEAD_BYTES];
    const ssize_t got = pread(file, head, sizeof head, 0);
    const size_t size = got > 0 ? (size_t)got : 0;
    const bool for_glibc = memmem(head, size, "\0libc.so.6", sizeof "\0libc.so.6") != NULL;
    const bool for_musl = !for_glibc && (memmem(head, size, "\0libc.so", sizeof "\0libc.so") ||
                                         memmem(head, size, "\0libc.musl-", sizeof "\0libc.musl-" - 1));
    return !(musl ? for_glibc : for_musl) ||
           fail(error, "The target uses %s, but the agent %s was built for %s. Name another with --libpath",
                libc_name(musl), path, libc_name(!musl));
}

static bool find_own(bool musl, char path[PATH_MAX], struct error *error) {
    char beside[PATH_MAX + 32];
    if (!realpath("/proc/self/exe", path))
        return fail_errno(error, "Cannot find this program's own folder");
    const bool is_usual = musl == (OWN_LINKAGE == LINKAGE_MUSL);
    snprintf(beside, sizeof beside, "%.*s../lib/%s%slibsonde.so", (int)(file_name_of(path) - path), path,
             is_usual ? "" : libc_name(musl), is_usual ? "" : "/");
    if (realpath(beside, path))
        return true;
    return is_usual
               ? fail_errno(error, "Cannot find the agent library %s", beside)
               : fail(error, "The target uses %s, and the agent was built for %s only. %s", libc_name(musl),
                      libc_name(!musl),
                      musl ? "Run make musl, which needs musl-gcc" : "Name a glibc build with --libpath");
}

/* The real path, so that the library's other names all lead to one copy in the target. */
bool library_for_libc(const char *given, bool musl, char path[PATH_MAX], struct error *error) {
    if (!given)
        return find_own(musl, path, error);
    if (realpath(given, path))
        return true;
    snprintf(path, PATH_MAX, "%s", given);
    return *path == '/' || fail_errno(error, "Cannot find the agent library %s", given);
}

bool library_for_program(const char *given, const char *executable, char path[PATH_MAX],
                         struct error *error) {
    const enum linkage linkage = executable_linkage(executable);
    const bool musl = linkage == LINKAGE_MUSL || (linkage != LINKAGE_GLIBC && OWN_LINKAGE == LINKAGE_MUSL);
    if (!library_for_libc(given, musl, path, error))
        return false;
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return fail_errno(error, "Cannot read the agent library %s", path);
    const bool fits = library_fits(file, path, musl, error);
    close(file);
    return fits;
}
