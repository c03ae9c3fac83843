/* Prints docs/options.md from the table of options. make docs runs it. */
#include "options/table.h"

#include <stdio.h>

static void write_flags(const struct option *option) {
    for (const char *flag = option->flags; flag && *flag; flag += strspn(flag, " ")) {
        const int size = (int)strcspn(flag, " ");
        printf("%s`%.*s%s`", flag == option->flags ? "" : ", ", size, flag,
               option_value_spelling(option, true).text);
        flag += size;
    }
}

static void write_group(enum option_group group) {
    const bool has_flags = group != GROUP_ACTION && group != GROUP_FORMAT;
    printf("\n## %s\n\n", option_group_titles[group]);
    printf(has_flags ? "| Flag | Agent option | %s |\n|---|---|---|\n" : "| Name | %s |\n|---|---|\n",
           group == GROUP_OBSOLETE ? "Why" : "Meaning");
    for (const struct option *option = option_table; option < option_table + option_count; option++) {
        if (option->group == group) {
            printf("| ");
            write_flags(option);
            printf("%s`%s%s` | %s |\n", has_flags ? " | " : "", option->name,
                   option_value_spelling(option, false).text, option->help);
        }
    }
}

int main(void) {
    puts("<!-- Written by make docs from src/options/table.c. -->\n"
         "# Options\n\n"
         "```\n"
         "sonde [action] [options] <pid | jps | application name>\n"
         "java -agentpath:libsonde.so=start,option,option=value ...\n"
         "```\n\n"
         "The CLI also has `-d SECONDS` (60), `-o FORMAT`, `--libpath PATH` and `--version`, and for\n"
         "[other targets](native.md) `--children`, `--uid`, `--cgroup`, `--system`, `--debuginfod` and `-- "
         "COMMAND`.\n"
         "[Usage](usage.md) has the syntax of values and the replies.");
    for (enum option_group group = 0; group < GROUP_COUNT; group++)
        write_group(group);
    return 0;
}
