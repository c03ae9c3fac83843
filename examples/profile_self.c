/* Profiles a part of its own work, and prints the stacks.
 *   cc -O2 examples/profile_self.c -Ibuild/include -Lbuild/lib -lsonde -Wl,-rpath,"$PWD/build/lib" */
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void print(const char *bytes, size_t size) {
    fwrite(bytes, 1, size, stdout);
}

static void execute(const char *command, sonde_writer_t writer) {
    const sonde_error_t error = sonde_execute(command, writer);
    if (error) {
        fprintf(stderr, "%s: %s\n", command, sonde_error_str(error));
        exit(1);
    }
}

__attribute__((noinline)) static void work(void) {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

int main(void) {
    execute("start,event=cpu", NULL);
    const sonde_scope scope = sonde_label("phase", "warm-up");
    work();
    sonde_label_end(scope);
    execute("stop,collapsed,labels", print);
    return 0;
}
