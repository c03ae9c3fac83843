/* Parents and children, each of which works for a known time in a function of its own.
 *   family early MILLIS    a child that is there before the cue
 *   family late MILLIS     a child and a grandchild that come after it
 *   family daemon MILLIS   a grandchild that is forked after the first process has ended
 *   family brief COUNT     children that end at once
 *   family other MILLIS    a child that becomes another user's */
#include "targets/burn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int64_t sink;

static OWN_FRAME void in_parent(int millis) {
    sink = burn(millis);
}

static OWN_FRAME void in_child(int millis) {
    sink = burn(millis);
}

static OWN_FRAME void in_grandchild(int millis) {
    sink = burn(millis);
}

static void await_cue(void) {
    puts("ready");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(20000);
}

static void be_child(const char *mode, int amount, pid_t parent) {
    if (strcmp(mode, "early") == 0)
        await_cue();
    while (strcmp(mode, "daemon") == 0 && getppid() == parent)
        usleep(200000);
    if (strcmp(mode, "other") == 0 && setuid(getuid() + 1) != 0)
        exit(1);
    if ((strcmp(mode, "late") == 0 || strcmp(mode, "daemon") == 0) && fork() == 0)
        in_grandchild(amount);
    else
        in_child(amount);
    wait(NULL);
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const char *mode = argv[1];
    const int amount = (int)strtol(argv[2], NULL, 10);
    const pid_t parent = getpid();
    if (strcmp(mode, "early") != 0)
        await_cue();
    for (int i = 0; strcmp(mode, "brief") == 0 && i < amount; i++) {
        if (fork() == 0)
            _exit(0);
        wait(NULL);
    }
    if (strcmp(mode, "brief") == 0)
        return 0;
    if (fork() == 0) {
        be_child(mode, amount, parent);
        return 0;
    }
    if (strcmp(mode, "late") == 0)
        in_parent(amount);
    if (strcmp(mode, "daemon") != 0)
        wait(NULL);
    return 0;
}
