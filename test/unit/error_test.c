#include "base/error.h"
#include "base/text.h"
#include "unit/unit.h"

#include <errno.h>

TEST(the_cause_follows_the_message) {
    struct error error;
    errno = ENOSPC;
    assert_false(fail_errno(&error, "Cannot write %s", "out"));
    assert_string_equal(error.text, "Cannot write out: No space left on device");
}

TEST(a_long_message_leaves_room_for_the_cause) {
    struct error error;
    errno = ENOSPC;
    fail_errno(&error, "Cannot write %3000s", "out");
    assert_true(ends_with(error.text, ": No space left on device"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cause_follows_the_message),
        cmocka_unit_test(a_long_message_leaves_room_for_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
