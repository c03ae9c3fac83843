#include "sink/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool launcher_parse(struct launcher *launcher, char **value) {
    const char *name = strsep(value, LAUNCH_SEPARATOR), *secret = strsep(value, LAUNCH_SEPARATOR),
               *began = strsep(value, LAUNCH_SEPARATOR), *deadline = strsep(value, LAUNCH_SEPARATOR);
    if (!deadline)
        return false;
    snprintf(launcher->channel_name, sizeof launcher->channel_name, "%s", name);
    snprintf(launcher->secret, sizeof launcher->secret, "%s", secret);
    launcher->began = strtoull(began, NULL, 10);
    launcher->deadline = strtoull(deadline, NULL, 10);
    return true;
}

/* Once the CLI has gone, anyone can take its socket's name, but nobody else knows the secret. */
int launcher_connect(const struct launcher *launcher) {
    const int channel = channel_connect(launcher->channel_name);
    char run[48];
    snprintf(run, sizeof run, CHANNEL_PROTOCOL " %" PRIu64, launcher->run);
    const bool known = channel >= 0 && channel_send_text(channel, MESSAGE_HELLO, run) &&
                       channel_expect(channel, MESSAGE_HELLO, launcher->secret);
    if (!known && channel >= 0)
        close(channel);
    return known ? channel : -1;
}

bool launcher_is_there(const struct launcher *launcher) {
    const int channel = channel_connect(launcher->channel_name);
    return channel >= 0 && close(channel) == 0;
}

bool launcher_request_outside(const struct launcher *launcher, const struct outside_request *request) {
    const int channel = launcher_connect(launcher);
    if (channel < 0)
        return false;
    const bool granted = channel_send(channel, MESSAGE_OUTSIDE_REQUEST, request, sizeof *request) &&
                         channel_expect(channel, MESSAGE_REPLY, "");
    close(channel);
    return granted;
}
