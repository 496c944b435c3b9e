/* Calls that must fail rather than seem to work. */
#include "fixture.h"

static async int do_nothing(size_t index, void *argument) {
    (void)index;
    (void)argument;
    return 0;
}

static async void option_of_a_later_release_is_invalid(void) {
    weft_listener *listener;
    weft_listen_options listening = {.reserved[10] = 1};
    assert_int_equal(await weft_listen(&listener, IPV4, &listening), -EINVAL);
    weft_stream *stream;
    weft_connect_options connecting = {.reserved[0] = 1};
    assert_int_equal(await weft_connect(&stream, LOCAL, &connecting), -EINVAL);
    weft_udp *udp;
    assert_int_equal(weft_udp_open(&udp, IPV4, &(weft_udp_options){.reserved[0] = 1}), -EINVAL);
    weft_process *process;
    const char *argv[] = {"true", NULL};
    weft_process_options spawning = {.reserved[0] = 1};
    assert_int_equal(await weft_process_spawn(&process, argv, &spawning), -EINVAL);
    weft_threads_options running = {.reserved[0] = 1};
    assert_int_equal(await weft_run_threads(1, do_nothing, NULL, &running), -EINVAL);
}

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
        ASYNC_TEST(option_of_a_later_release_is_invalid),
        ASYNC_TEST(append_after_a_shutdown_fails_at_once),
        ASYNC_TEST(missing_path_does_not_mean_the_standard_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
