/* Flushes every stream and forks while the agent's thread is blocked in writing a page to descriptor 3's
 * FIFO. Then it copies the page to page.html. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FIFO = 3, PATIENCE_SECONDS = 20 };

int main(void) {
    struct pollfd fifo = {.fd = FIFO, .events = POLLIN};
    alarm(PATIENCE_SECONDS);
    while (poll(&fifo, 1, -1) != 1) {
    }
    usleep(300000);

    const pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS / 2);
        exit(0);
    }
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0)
        _exit(3);
    fflush(NULL);

    const int copy = open("page.html", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    char block[4096];
    while (poll(&fifo, 1, 1000) != 0) {
        const ssize_t got = read(FIFO, block, sizeof block);
        if (got <= 0 || write(copy, block, (size_t)got) != got)
            _exit(4);
    }
}
