/* Calls that must fail rather than seem to work. */
#include "fixture.h"

static async void append_after_a_shutdown_fails_at_once(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    assert_int_equal(await weft_shutdown(ours.stream), 0);
    assert_int_equal(weft_append(ours.stream, "x", 1), -EPIPE);
    assert_int_equal(weft_unflushed(ours.stream), 0);
}

static async void missing_path_does_not_mean_the_standard_input(void) {
    weft_file_status status;
    assert_int_equal(await weft_path_stat(NULL, &status), -EFAULT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(append_after_a_shutdown_fails_at_once),
        ASYNC_TEST(missing_path_does_not_mean_the_standard_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
