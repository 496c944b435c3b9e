/* A loop in the child of a fork goes on, or stops with a message, and never disturbs the parent. */
#include "fixture.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef async int child_work(pair *inherited);

/* Returns the child's status, and stores what it printed. */
static async int in_child(child_work *work, pair *inherited, char *printed, size_t size) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        _exit(await work(inherited) < 0);
    }
    close(ends[1]);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    memset(printed, 0, size);
    assert_true(read(ends[0], printed, size - 1) >= 0);
    close(ends[0]);
    return status;
}

static async void expect_stop(child_work *work, pair *inherited) {
    char printed[200];
    int status = await in_child(work, inherited, printed, sizeof printed);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_non_null(strstr(printed, "weft: fork: "));
}

static async void use_once(pair *ours) {
    char byte;
    assert_int_equal(await weft_timeout(0, weft_read(ours->stream, &byte, 1)), -ETIMEDOUT);
}

static async int close_it_and_do_own_io(pair *inherited) {
    weft_close(inherited->stream);
    weft_stream *one, *other;
    int error = weft_socket_pair(&one, &other);
    if (error < 0)
        return error;
    char byte;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, weft_write(other, "x", 1));
    return await weft_read(one, &byte, 1) == 1 ? 0 : -EIO;
}

static async void child_goes_on_and_the_parent_keeps_its_stream(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    await use_once(&ours);
    char printed[200];
    assert_int_equal(await in_child(close_it_and_do_own_io, &ours, printed, sizeof printed), 0);
    deliver(&ours, "x");
    char byte;
    assert_int_equal(await weft_read(ours.stream, &byte, 1), 1);
}

static async int write_to_it(pair *inherited) {
    return await weft_write(inherited->stream, "x", 1);
}

static async void use_of_the_parents_stream_stops_the_child(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    await use_once(&ours);
    await expect_stop(write_to_it, &ours);
}

static async int let_the_loop_run(pair *inherited) {
    (void)inherited;
    return await weft_sleep(1);
}

static async void task_that_waits_for_the_parents_stream_stops_the_child(void) {
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    reading got;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, read_into(&got, ours.stream, 1));
    await run_without_polling();
    await expect_stop(let_the_loop_run, &ours);
    deliver(&ours, "x");
    await weft_join(&tasks);
    assert_int_equal(got.result, 1);
}

static async void output_of_a_closed_stream_stays_with_the_parent(void) {
    static char received[LARGE + 1];
    pair ours;
    await open_pair(&ours, LOCAL);
    defer close_pair(&ours);
    weft_append(ours.stream, pattern(), LARGE);
    close_stream(&ours);
    await poll_once();
    char printed[200];
    assert_int_equal(await in_child(let_the_loop_run, &ours, printed, sizeof printed), 0);
    assert_int_equal(await drain(&ours, received, sizeof received), LARGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(child_goes_on_and_the_parent_keeps_its_stream),
        REAL_ONLY(FORKS, ASYNC_TEST(use_of_the_parents_stream_stops_the_child)),
        REAL_ONLY(FORKS, ASYNC_TEST(task_that_waits_for_the_parents_stream_stops_the_child)),
        ASYNC_TEST(output_of_a_closed_stream_stays_with_the_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
