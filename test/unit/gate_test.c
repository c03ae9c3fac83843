#include "sigsafe/gate.h"
#include "unit/unit.h"

#include <pthread.h>
#include <unistd.h>

static struct gate gate;
static atomic_bool replaced;
static int old_state, new_state;

static void *replace(void *next) {
    replaced = gate_replace(&gate, next);
    return NULL;
}

TEST(a_closed_gate_keeps_nobody_inside) {
    assert_null(gate_enter(&gate));
    assert_int_equal(gate.inside, 0);
}

TEST(replacing_waits_for_the_last_user) {
    gate_open(&gate, &old_state);
    assert_ptr_equal(gate_enter(&gate), &old_state);
    pthread_t owner;
    pthread_create(&owner, NULL, replace, &new_state);
    while (gate.state != &new_state)
        usleep(100);
    assert_ptr_equal(gate_enter(&gate), &new_state);
    gate_leave(&gate);
    usleep(10000); /* a chance for a faulty gate to go wrong */
    assert_false(replaced);
    gate_leave(&gate);
    pthread_join(owner, NULL);
    assert_true(replaced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_closed_gate_keeps_nobody_inside),
        cmocka_unit_test(replacing_waits_for_the_last_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
