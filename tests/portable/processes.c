/* Child processes, signals and threads. */
#include "fixture.h"

#include <unistd.h>

enum {
    THREADS = 3
};

WEFT_FRAME(void, child_gets_its_input_and_folder_and_gives_its_output_and_code) {
    weft_process_result *result;
};

WITHOUT_PARAMETERS(child_gets_its_input_and_folder_and_gives_its_output_and_code)

WEFT_BEGIN(child_gets_its_input_and_folder_and_gives_its_output_and_code, f)
    static const char *const command[] = {"sh", "-c", "cat; pwd -P >&2; exit 3", NULL};
    static const weft_process_options options = {.folder = "/", .input = "weft", .input_size = 4};
    EXPECT(0, weft_process_run(&f->result, command, &options));
    assert_string_equal(f->result->out, "weft");
    assert_string_equal(f->result->err, "/\n");
    assert_int_equal(f->result->status.code, 3);
    weft_process_result_free(f->result);
WEFT_END

WEFT_FRAME(void, kill_ends_a_wait_for_the_child) {
    weft_process *child;
    weft_exit_status status;
    weft_group tasks;
};

WITHOUT_PARAMETERS(kill_ends_a_wait_for_the_child)

WEFT_BEGIN(kill_ends_a_wait_for_the_child, f)
    static const char *const command[] = {"cat", NULL};
    static const weft_process_options options = {.in = WEFT_STDIO_PIPE};
    EXPECT(0, weft_process_spawn(&f->child, command, &options));
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_process_wait(f->child, &f->status));
    EXPECT(0, settle());
    assert_int_equal(weft_process_kill(f->child, SIGKILL), 0);
    EXPECT(0, weft_join(&f->tasks));
    assert_int_equal(f->status.signal, SIGKILL);
    WEFT_AWAIT(weft_group_end(&f->tasks));
    WEFT_AWAIT(weft_process_free(f->child));
WEFT_END

WEFT_FRAME(void, missing_program_is_an_error_of_the_spawn) {
    weft_process *child;
};

WITHOUT_PARAMETERS(missing_program_is_an_error_of_the_spawn)

WEFT_BEGIN(missing_program_is_an_error_of_the_spawn, f)
    static const char *const command[] = {"./missing", NULL};
    EXPECT(-ENOENT, weft_process_spawn(&f->child, command, NULL));
WEFT_END

WEFT_FRAME(void, signal_wakes_its_waiter) {
    weft_signals *set;
    weft_group tasks;
    int number;
};

WITHOUT_PARAMETERS(signal_wakes_its_waiter)

WEFT_BEGIN(signal_wakes_its_waiter, f)
    assert_int_equal(weft_signals_open(&f->set, SIGUSR1, SIGUSR2), 0);
    weft_group_begin(&f->tasks);
    weft_spawn_into(&f->tasks, &f->number, weft_signals_next(f->set));
    EXPECT(0, settle());
    assert_int_equal(kill(getpid(), SIGUSR2), 0);
    EXPECT(0, weft_join(&f->tasks));
    assert_int_equal(f->number, SIGUSR2);
    WEFT_AWAIT(weft_group_end(&f->tasks));
    weft_signals_close(f->set);
WEFT_END

WEFT_FRAME(int, send_index) {
    size_t index;
    weft_shared_chan *chan;
};

static async int send_index(size_t index, void *chan) {
    return WEFT_START(send_index, index, chan);
}

WEFT_BEGIN(send_index, f)
    int error;
    WEFT_AWAIT_TO(error, weft_shared_chan_send(f->chan, &f->index));
    WEFT_RETURN(error);
WEFT_END

WEFT_FRAME(void, loops_on_threads_meet_at_a_shared_channel) {
    weft_shared_chan *chan;
    weft_group tasks;
    size_t index;
    unsigned seen;
};

WITHOUT_PARAMETERS(loops_on_threads_meet_at_a_shared_channel)

WEFT_BEGIN(loops_on_threads_meet_at_a_shared_channel, f)
    f->chan = weft_shared_chan_new(sizeof f->index, 0);
    assert_non_null(f->chan);
    weft_group_begin(&f->tasks);
    weft_spawn(&f->tasks, weft_run_threads(THREADS, send_index, f->chan, NULL));
    while (f->seen != (1U << THREADS) - 1) {
        EXPECT(0, weft_shared_chan_recv(f->chan, &f->index));
        f->seen |= 1U << f->index;
    }
    EXPECT(0, weft_join(&f->tasks));
    WEFT_AWAIT(weft_group_end(&f->tasks));
    weft_shared_chan_free(f->chan);
WEFT_END

int main(void) {
    const struct CMUnitTest tests[] = {
        PORTABLE_TEST(child_gets_its_input_and_folder_and_gives_its_output_and_code),
        PORTABLE_TEST(kill_ends_a_wait_for_the_child),
        PORTABLE_TEST(missing_program_is_an_error_of_the_spawn),
        PORTABLE_TEST(signal_wakes_its_waiter),
        PORTABLE_TEST(loops_on_threads_meet_at_a_shared_channel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
