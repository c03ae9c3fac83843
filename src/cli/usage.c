#include "cli/usage.h"

#include "base/text.h"
#include "base/version.h"
#include "options/table.h"

static void write_option(const struct option *option, FILE *out) {
    char spelling[64];
    snprintf(spelling, sizeof spelling, "%s%s", option->flags ? option->flags : option->name,
             option_value_spelling(option, option->flags).text);
    fprintf(out, "  %-28s %s\n", spelling, option->help);
}

static void write_group(enum option_group group, FILE *out) {
    const bool by_word = group == GROUP_ACTION || group == GROUP_FORMAT;
    fprintf(out, "\n%s:\n", option_group_titles[group]);
    for (const struct option *option = option_table; option < option_table + option_count; option++)
        if (option->group == group && (option->flags || by_word))
            write_option(option, out);
}

void write_usage(FILE *out) {
    fputs(
        "Usage: sonde [action] [options] <pid | jps | application name>\n"
        "       sonde [options] -- COMMAND [arguments]\n"
        "       sonde [options] <pid pid ... | --uid USER | --cgroup PATH | --system>\n"
        "       sonde <jcmd | threaddump | dumpheap | inspectheap | load> <target> [arguments for the JVM]\n"
        "\n"
        "  -d TIME                      How long to collect (60s, or all of a COMMAND or a --push); Ctrl-C "
        "ends it sooner\n"
        "  -o FORMAT                    The output format, if not by the extension of -f\n"
        "  --libpath PATH               The agent library, as the target or you see it\n"
        "  --children                   Also sample the descendants that the processes have already\n"
        "  --debuginfod                 Download missing debug files from the servers in DEBUGINFOD_URLS\n"
        "  -h --help, -v --version\n",
        out);
    for (enum option_group group = 0; group < GROUP_COUNT; group++)
        write_group(group, out);
    fputs("\nExample: sonde -d 5 -e cpu -f profile.html 1234\n", out);
}

/* Scripts that run asprof read the first line. */
void write_version(const char *program, FILE *out) {
    if (strcmp(file_name_of(program), "asprof") == 0)
        fputs("Async-profiler " INTERFACE_VERSION " built on " __DATE__ "\n", out);
    fputs("sonde " SONDE_VERSION ", with the interface of Async-profiler " INTERFACE_VERSION
          " built on " __DATE__ "\n",
          out);
}
