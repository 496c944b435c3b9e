/* Running a child to its end. */
#include "children.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* How many of the wrapped calls succeed before one fails. Negative for all. */
static int calls_left = -1;

static bool fails_now(void) {
    if (calls_left < 0 || calls_left-- > 0)
        return false;
    errno = ENOMEM;
    return true;
}

#define FALLIBLE(type, name, failure, parameters, arguments)                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails_now() ? (failure) : __real_##name arguments;                                  \
    }

FALLIBLE(void *, malloc, NULL, (size_t size), (size))
FALLIBLE(void *, calloc, NULL, (size_t count, size_t size), (count, size))
FALLIBLE(void *, realloc, NULL, (void *memory, size_t size), (memory, size))
FALLIBLE(int, pipe2, -1, (int *ends, int flags), (ends, flags))
FALLIBLE(int, ioctl, -1, (int fd, unsigned long request, void *data), (fd, request, data))
FALLIBLE(int, posix_spawn_file_actions_adddup2, ENOMEM, (void *list, int from, int to),
         (list, from, to))

static async weft_process_result *run(const char *script, const weft_process_options *options) {
    weft_process_result *result;
    const char *argv[] = {"sh", "-c", script, NULL};
    assert_int_equal(await weft_process_run(&result, argv, options), 0);
    return result;
}

static async int fail_to_run(const char *script, weft_process_options options) {
    weft_process_result *result = (void *)&result;
    const char *argv[] = {"sh", "-c", script, NULL};
    int error = await weft_process_run(&result, argv, &options);
    assert_null(result);
    return error;
}

static void expect_result(weft_process_result *result, int code, const char *out, const char *err) {
    assert_int_equal(result->status.code, code);
    assert_string_equal(result->out, out);
    assert_int_equal(result->out_size, strlen(out));
    assert_string_equal(result->err, err);
    assert_int_equal(result->err_size, strlen(err));
    weft_process_result_free(result);
}

static async void output_errors_and_status_are_collected(void) {
    expect_result(await run("cat; echo a; echo bc >&2; exit 3", NULL), 3, "a\n", "bc\n");
    expect_result(await run("exit 0", NULL), 0, "", "");
    weft_process_result *killed = await run("echo a; kill -9 $$", NULL);
    assert_int_equal(killed->status.signal, SIGKILL);
    expect_result(killed, -1, "a\n", "");
}

static async void what_is_no_pipe_comes_back_empty(void) {
    weft_process_options options = {.in = WEFT_STDIO_NULL, .err = WEFT_STDIO_STDOUT};
    expect_result(await run("echo a; echo b >&2", &options), 0, "a\nb\n", "");
    options.out = WEFT_STDIO_NULL;
    expect_result(await run("echo a; echo b >&2; exit 1", &options), 1, "", "");
}

static async void three_full_pipes_do_not_deadlock(void) {
    weft_process_options options = {.input = pattern(), .input_size = LARGE};
    weft_process_result *result = await run("exec tee /dev/stderr", &options);
    defer weft_process_result_free(result);
    assert_int_equal(result->status.code, 0);
    assert_int_equal(result->out_size, LARGE);
    assert_int_equal(result->err_size, LARGE);
    assert_memory_equal(result->out, options.input, LARGE);
    assert_memory_equal(result->err, options.input, LARGE);
}

static async void child_need_not_read_its_input(void) {
    signal(SIGPIPE, SIG_DFL);
    weft_process_options options = {.input = pattern(), .input_size = LARGE};
    expect_result(await run("exec <&-; echo a", &options), 0, "a\n", "");

    /* The grandchild holds the input, unread, until the end of the run kills the group. */
    options.new_group = true;
    expect_result(await run("exec 3<&0; sleep 100 >&- 2>&- & echo a", &options), 0, "a\n", "");
}

static async void output_that_comes_after_the_exit_is_collected(void) {
    const char *script = "(while grep -qs '^State:.[^Z]' /proc/$$/status; do :; done; echo late)"
                         " & echo early";
    expect_result(await run(script, NULL), 0, "early\nlate\n", "");
}

static async void output_beyond_the_limit_stops_the_child(void) {
    weft_process_options options = {.output_limit = 3};
    expect_result(await run("printf abc; printf def >&2", &options), 0, "abc", "def");
    assert_int_equal(await fail_to_run("printf abcd; exec sleep 100", options), -EMSGSIZE);
    assert_int_equal(await fail_to_run("printf abcd >&2; exec sleep 100", options), -EMSGSIZE);
    assert_int_equal(await fail_to_run("exec cat /dev/zero", (weft_process_options){0}), -EMSGSIZE);
}

static async void timeout_stops_and_reaps_the_child(void) {
    weft_process_options options = {.input = pattern(), .input_size = LARGE};
    assert_int_equal(await weft_timeout(WEFT_MS(5), fail_to_run("exec sleep 100", options)),
                     -ETIMEDOUT);
    options = (weft_process_options){.out = WEFT_STDIO_NULL, .err = WEFT_STDIO_NULL};
    assert_int_equal(await weft_timeout(WEFT_MS(5), fail_to_run("exec sleep 100", options)),
                     -ETIMEDOUT);
}

static async void cancelled_run_still_gives_the_child_its_grace(void) {
    int ready[2];
    assert_int_equal(pipe2(ready, O_CLOEXEC), 0);
    weft_process_options options = {
        .out = WEFT_STDIO_FD(ready[1]), .new_group = true, .grace = WEFT_FOREVER};
    const char *script = "trap ': >cleaned; exit' TERM; sleep 100 & echo; wait";
    size_t winner;
    await weft_race(&winner, fail_to_run(script, options), weft_wait_readable(ready[0]));
    assert_int_equal(winner, 1);
    assert_int_equal(unlink("cleaned") | close(ready[0]) | close(ready[1]), 0);
}

/* Cancels a run of `script` once that has written to descriptor 3, and gives its partial result. */
static async weft_process_result *interrupt(const char *script, weft_process_options options) {
    int ready[2];
    assert_int_equal(pipe2(ready, O_CLOEXEC), 0);
    int extra = WEFT_STDIO_FD(ready[1]);
    weft_process_result *partial;
    options.extra = &extra;
    options.extra_count = 1;
    options.partial = &partial;
    options.grace = WEFT_FOREVER;
    long results[2];
    await weft_race_into(NULL, results, fail_to_run(script, options), weft_wait_readable(ready[0]));
    assert_int_equal(results[0], -ECANCELED);
    assert_int_equal(close(ready[0]) | close(ready[1]), 0);
    return partial;
}

static async void cancelled_run_gives_the_output_so_far(void) {
    weft_process_options options = {0};
    weft_process_result *result =
        await interrupt("echo a; echo b >&2; echo >&3; exec sleep 100", options);
    assert_int_equal(result->status.signal, SIGTERM);
    expect_result(result, -1, "a\n", "b\n");

    options.err = WEFT_STDIO_NULL;
    expect_result(await interrupt("echo a; exec >&-; echo >&3; exec sleep 100", options), -1, "a\n",
                  "");
    expect_result(await interrupt("echo >&3; exec sleep 100", options), -1, "", "");
}

static async void output_so_far_includes_what_the_child_wrote_while_stopping(void) {
    const char *script = "trap 'echo last; exit 7' TERM; echo first; echo >&3; while :; do :; done";
    expect_result(await interrupt(script, (weft_process_options){0}), 7, "first\nlast\n", "");
}

static async void stopping_child_may_write_more_than_a_pipe_holds(void) {
    const char *script = "trap 'printf %0200000d 0; exit 7' TERM; echo >&3; while :; do :; done";
    weft_process_result *result = await interrupt(script, (weft_process_options){0});
    assert_int_equal(result->status.code, 7);
    assert_int_equal(result->out_size, 200000);
    weft_process_result_free(result);
}

static async void output_so_far_does_not_wait_for_a_descendant(void) {
    int input[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    weft_process_options options = {.in = WEFT_STDIO_FD(input[0])};
    const char *script = "exec 4<&0; cat <&4 & echo a; echo >&3; exec sleep 100";
    expect_result(await interrupt(script, options), -1, "a\n", "");
    assert_int_equal(close(input[0]) | close(input[1]), 0);
}

static async void output_so_far_stops_at_the_limit(void) {
    weft_process_result *result;
    weft_process_options options = {.output_limit = 5, .partial = &result};
    assert_int_equal(await weft_process_run(&result, (const char *[]){"yes", NULL}, &options),
                     -EMSGSIZE);
    expect_result(result, -1, "y\ny\ny", "");
}

static async void loser_of_a_race_leaves_the_winners_result(void) {
    weft_process_result *result;
    weft_process_options options = {.partial = &result};
    const char *quick[] = {"echo", "a", NULL};
    const char *slow[] = {"sleep", "100", NULL};
    assert_int_equal(await weft_race(NULL, weft_process_run(&result, quick, &options),
                                     weft_process_run(&result, slow, &options)),
                     0);
    expect_result(result, 0, "a\n", "");
}

static async void partial_result_is_null_after_a_success_or_with_no_child(void) {
    weft_process_result *partial = (void *)&partial;
    weft_process_options options = {.partial = &partial};
    expect_result(await run("echo a", &options), 0, "a\n", "");
    assert_null(partial);
    partial = (void *)&partial;
    options.program = "./none";
    assert_int_equal(await fail_to_run("", options), -ENOENT);
    assert_null(partial);
}

static async void run_that_cannot_work_starts_nothing(void) {
    const weft_process_options wrong[] = {
        {.input = "a", .input_size = 1, .in = WEFT_STDIO_NULL},
        {.input_size = 1},
        {.extra = (int[]){WEFT_STDIO_PIPE}, .extra_count = 1},
        {.extra_count = 1},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(await fail_to_run(": >ran", wrong[i]), -EINVAL);
    assert_int_equal(await fail_to_run("", (weft_process_options){.program = "./none"}), -ENOENT);

    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    assert_int_equal(await fail_to_run(": >ran", (weft_process_options){0}), -ECANCELED);
    assert_int_equal(await fail_to_run(": >ran", wrong[0]), -ECANCELED);
}

static void any_one_failure_gives_an_error_or_the_whole_result(void **state) {
    (void)state;
    const char *argv[] = {"cat", NULL};
    weft_process_result *partial;
    weft_process_options options = {
        .input = pattern(), .input_size = LARGE / 4, .err = WEFT_STDIO_NULL, .partial = &partial};
    int errors = 0;
    for (int nth = 0, failed = true; failed; nth++) {
        weft_process_result *result = NULL;
        partial = NULL;
        calls_left = nth;
        int error = weft_run(weft_timeout(WEFT_SEC(30), weft_process_run(&result, argv, &options)));
        failed = calls_left < 0;
        calls_left = -1;

        assert_int_equal(error, result ? 0 : -ENOMEM);
        errors += error < 0;
        if (result) {
            assert_int_equal(result->out_size, options.input_size);
            assert_memory_equal(result->out, options.input, options.input_size);
        }
        if (partial)
            assert_memory_equal(partial->out, options.input, partial->out_size);
        weft_process_result_free(partial);
        weft_process_result_free(result);
    }
    assert_true(errors >= 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHILD_TEST(output_errors_and_status_are_collected),
        CHILD_TEST(what_is_no_pipe_comes_back_empty),
        CHILD_TEST(three_full_pipes_do_not_deadlock),
        CHILD_TEST(child_need_not_read_its_input),
        CHILD_TEST(output_that_comes_after_the_exit_is_collected),
        CHILD_TEST(output_beyond_the_limit_stops_the_child),
        CHILD_TEST(timeout_stops_and_reaps_the_child),
        CHILD_TEST(cancelled_run_still_gives_the_child_its_grace),
        CHILD_TEST(cancelled_run_gives_the_output_so_far),
        CHILD_TEST(output_so_far_includes_what_the_child_wrote_while_stopping),
        CHILD_TEST(stopping_child_may_write_more_than_a_pipe_holds),
        CHILD_TEST(output_so_far_does_not_wait_for_a_descendant),
        CHILD_TEST(output_so_far_stops_at_the_limit),
        CHILD_TEST(loser_of_a_race_leaves_the_winners_result),
        CHILD_TEST(partial_result_is_null_after_a_success_or_with_no_child),
        CHILD_TEST(run_that_cannot_work_starts_nothing),
        cmocka_unit_test_setup_teardown(any_one_failure_gives_an_error_or_the_whole_result,
                                        enter_test, leave_child_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
