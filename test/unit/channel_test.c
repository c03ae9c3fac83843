#include "base/channel.h"
#include "unit/unit.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static int ends[2];
static struct message message;
static char large[2 << 20];

static int connect_ends(void **state) {
    (void)state;
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
}

static int close_ends(void **state) {
    (void)state;
    return close(ends[0]) | close(ends[1]);
}

#define socket_test(name) cmocka_unit_test_setup_teardown(name, connect_ends, close_ends)

TEST(messages_keep_their_bounds_and_order) {
    assert_true(channel_send_text(ends[0], MESSAGE_REPLY, "OK"));
    assert_true(channel_send(ends[0], MESSAGE_FINISH, NULL, 0));
    assert_true(channel_receive(ends[1], 2, &message));
    assert_int_equal(message.type, MESSAGE_REPLY);
    assert_owned_string(message.body, "OK");
    assert_true(channel_receive(ends[1], 2, &message));
    assert_int_equal(message.type, MESSAGE_FINISH);
    assert_owned_string(message.body, "");
}

/* A pair of our own names us at both ends, as every socket does under gVisor. */
TEST(a_hidden_peer_is_known_by_what_it_sends) {
    assert_true(socket_hides_peer(ends[1]));
    assert_int_equal(socket_peer(ends[1]), 0);
    const pid_t child = fork();
    if (!child)
        _exit(!channel_send_text(ends[0], MESSAGE_HELLO, "5"));
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_int_equal(socket_peer(ends[1]), child);
    assert_true(channel_receive(ends[1], 1, &message));
    assert_owned_string(message.body, "5");
}

static void *send_large(void *unused) {
    channel_send(ends[0], MESSAGE_PROFILE, large, sizeof large);
    return unused;
}

TEST(a_message_larger_than_the_socket_buffer_arrives_whole) {
    for (size_t i = 0; i < sizeof large; i++)
        large[i] = (char)(i % 127);
    pthread_t sender;
    pthread_create(&sender, NULL, send_large, NULL);
    assert_true(channel_receive(ends[1], sizeof large, &message));
    pthread_join(sender, NULL);
    assert_int_equal(message.size, sizeof large);
    assert_int_equal(memcmp(message.body, large, sizeof large), 0);
    free(message.body);
}

TEST(an_oversized_message_is_refused) {
    assert_true(channel_send_text(ends[0], MESSAGE_REPLY, "long"));
    assert_false(channel_receive(ends[1], 3, &message));
}

TEST(a_peer_that_leaves_is_a_failure_and_no_signal) {
    assert_true(socket_send_all(ends[0], (uint32_t[]){MESSAGE_REPLY, 100, 0}, 12));
    shutdown(ends[0], SHUT_RDWR);
    assert_false(channel_receive(ends[1], 100, &message));
    assert_false(channel_send_text(ends[1], MESSAGE_REPLY, "OK"));
}

TEST(a_silent_peer_is_given_up) {
    assert_true(channel_set_timeout(ends[1], 1));
    assert_false(channel_receive(ends[1], 100, &message));
}

TEST(addresses_are_abstract) {
    struct sockaddr_un address;
    assert_int_equal(channel_address("name", &address), sizeof(sa_family_t) + 5);
    assert_memory_equal(address.sun_path, "\0name", 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        socket_test(messages_keep_their_bounds_and_order),
        socket_test(a_hidden_peer_is_known_by_what_it_sends),
        socket_test(a_message_larger_than_the_socket_buffer_arrives_whole),
        socket_test(an_oversized_message_is_refused),
        socket_test(a_peer_that_leaves_is_a_failure_and_no_signal),
        socket_test(a_silent_peer_is_given_up),
        socket_test(addresses_are_abstract),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
