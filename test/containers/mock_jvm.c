/* Passes for a JVM as far as the CLI can tell, and answers the attach command load.
 *   mock_jvm honest    loads the library and calls it, as a JVM does
 *   mock_jvm impostor  does so, but first changes the secret, as if another had taken the CLI's socket
 *   mock_jvm FILE [again]  takes the agent's place, and answers the command with the file's bytes, once or
 * for ever Its file must be named libjvm.so. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/channel.h"

static void *sleep_as(void *name) {
    prctl(PR_SET_NAME, name);
    while (pause() != 0) {
    }
    return NULL;
}

static void load(const char *library, char *options, int client) {
    void *agent = dlopen(library, RTLD_LAZY);
    int (*attach)(void *, char *, void *) = NULL;
    *(void **)&attach = agent ? dlsym(agent, "Agent_OnAttach") : NULL;
    char reply[1200];
    if (attach)
        snprintf(reply, sizeof reply, "0\nreturn code: %d\n", attach(NULL, options, NULL));
    else
        snprintf(reply, sizeof reply, "-1\n%s\n", dlerror());
    send(client, reply, strlen(reply), MSG_NOSIGNAL); /* a quick CLI has gone by now */
}

/* The connection stays open until the CLI closes it. */
static void play(const char *file, bool again, const char *options) {
    static char bytes[1 << 20];
    FILE *in = fopen(file, "re");
    const size_t size = in ? fread(bytes, 1, sizeof bytes, in) : 0;
    if (in)
        fclose(in);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    sscanf(options, CHANNEL_OPTION "%100s", address.sun_path + 1);
    const int channel = socket(AF_UNIX, SOCK_STREAM, 0);
    const uint32_t hello[] = {MESSAGE_HELLO, sizeof CHANNEL_PROTOCOL - 1};
    if (connect(channel, (struct sockaddr *)&address,
                offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1)) == 0) {
        send(channel, hello, sizeof hello, MSG_NOSIGNAL);
        send(channel, CHANNEL_PROTOCOL, hello[1], MSG_NOSIGNAL);
        while (send(channel, bytes, size, MSG_NOSIGNAL) > 0 && again) {
        }
        puts("played");
        while (read(channel, bytes, sizeof bytes) > 0) {
        }
    }
    close(channel);
}

static void serve(int client, char **arguments) {
    enum { LIBRARY = 2, OPTIONS = 4, WORDS };
    char words[WORDS][1100] = {""};
    for (unsigned word = 0, at = 0; word < WORDS; at = words[word][at] ? at + 1 : (word++, 0))
        if (at == sizeof *words || read(client, &words[word][at], 1) != 1)
            return;
    const bool is_impostor = strcmp(arguments[0], "impostor") == 0;
    if (is_impostor)
        words[OPTIONS][strlen(words[OPTIONS]) - 1] = '-';
    if (is_impostor || strcmp(arguments[0], "honest") == 0)
        load(words[LIBRARY], words[OPTIONS], client);
    else
        play(arguments[0], arguments[1] != NULL, words[OPTIONS]);
}

int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_as, "Service Thread");
    pthread_create(&thread, NULL, sleep_as, "Notification Thread");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d", getpid());
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    unlink(address.sun_path);
    if (argc < 2 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 5) != 0)
        return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        serve(client, argv + 1);
}
