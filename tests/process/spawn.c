/* What a child starts with. */
#include "children.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *const succeeds[] = {"true", NULL};

static async void expect_output(const char *script, weft_process_options options,
                                const char *text) {
    weft_process *child = await start(script, options);
    defer await weft_process_free(child);
    await expect(child, STDOUT_FILENO, text);
    await expect_end(child, STDOUT_FILENO);
}

static async void expect_refusal(const char *const *argv, weft_process_options options, int error) {
    weft_process *child = (void *)&child;
    assert_int_equal(await weft_process_spawn(&child, argv, &options), error);
    assert_null(child);
}

static async void arguments_arrive_untouched(void) {
    const char *argv[] = {"any name", "%s|", "a b", "", "$HOME *", NULL};
    weft_process_options options = {.program = "printf", .out = WEFT_STDIO_PIPE};
    weft_process *child;
    assert_int_equal(await weft_process_spawn(&child, argv, &options), 0);
    defer await weft_process_free(child);
    await expect(child, STDOUT_FILENO, "a b||$HOME *|");
    assert_null(weft_process_pipe(child, STDIN_FILENO));
    assert_null(weft_process_pipe(child, 3));
    assert_null(weft_process_pipe(child, -1));
}

static async void environment_and_folder_are_inherited_or_given(void) {
    setenv("INHERITED", "yes", 1);
    const char *environment[] = {"GIVEN=too", "PATH=/nowhere", NULL};
    await expect_output("echo $INHERITED", (weft_process_options){0}, "yes\n");
    await expect_output("echo $INHERITED$GIVEN; pwd",
                        (weft_process_options){.environment = environment, .folder = "/dev"},
                        "too\n/dev\n");
}

static async void ends_of_a_weft_pipe_make_a_pipeline(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    weft_process *last = await start(
        "exec wc -c", (weft_process_options){.in = WEFT_STDIO_FD(weft_stream_fd(reader))});
    defer await weft_process_free(last);
    weft_close(reader);
    weft_process *first =
        await start("exec head -c 3000000 /dev/zero",
                    (weft_process_options){.out = WEFT_STDIO_FD(weft_stream_fd(writer))});
    defer await weft_process_free(first);
    weft_close(writer);
    await expect(last, STDOUT_FILENO, "3000000\n");
    await expect_exit(first, 0, 0);
    await expect_exit(last, 0, 0);
}

static async void pipe_blocks_only_as_a_standard_stream_of_the_child(void) {
    weft_stream *reader;
    weft_stream *writer;
    assert_int_equal(weft_pipe(&reader, &writer), 0);
    defer weft_close(reader);
    defer weft_close(writer);
    int end = WEFT_STDIO_FD(weft_stream_fd(reader));
    char script[160];
    snprintf(script, sizeof script,
             "for fd in 0 3; do set -- $(grep flags /proc/$$/fdinfo/$fd);"
             " echo $((($2 & %d) != 0)); done",
             O_NONBLOCK);
    await expect_output(script, (weft_process_options){.in = end, .extra = &end, .extra_count = 1},
                        "0\n1\n");
    assert_true(fcntl(weft_stream_fd(reader), F_GETFL) & O_NONBLOCK);
}

static async void failure_to_start_is_an_error_of_the_spawn(void) {
    weft_process_options piped = {.in = WEFT_STDIO_PIPE, .out = WEFT_STDIO_PIPE};
    await expect_refusal((const char *[]){"weft-no-such-program", NULL}, piped, -ENOENT);
    await expect_refusal((const char *[]){"/dev/null", NULL}, piped, -EACCES);
    int junk = open("junk", O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    assert_int_equal(write(junk, "exit 0\n", 7), 7);
    close(junk);
    await expect_refusal((const char *[]){"./junk", NULL}, piped, -ENOEXEC);
    unlink("junk");
    piped.folder = "missing";
    await expect_refusal(succeeds, piped, -ENOENT);

    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    await expect_refusal(succeeds, (weft_process_options){0}, -ECANCELED);
}

static async void wrong_options_are_refused(void) {
    static const int extra[1025];
    int closed = dup(STDERR_FILENO);
    close(closed);
    const struct {
        weft_process_options options;
        int error;
    } cases[] = {
        {{.in = WEFT_STDIO_PIPE, .out = WEFT_STDIO_FD(closed)}, -EBADF},
        {{.out = WEFT_STDIO_FD(-1)}, -EBADF},
        {{.out = STDERR_FILENO}, -EINVAL},
        {{.in = WEFT_STDIO_PIPE, .input = "x", .input_size = 1}, -EINVAL},
        {{.out = WEFT_STDIO_STDOUT}, -EINVAL},
        {{.err = -99}, -EINVAL},
        {{.extra_count = 1}, -EINVAL},
        {{.extra = extra, .extra_count = 1025}, -EINVAL},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        await expect_refusal(succeeds, cases[i].options, cases[i].error);
    await expect_refusal(NULL, (weft_process_options){0}, -EINVAL);
    await expect_refusal(succeeds + 1, (weft_process_options){0}, -EINVAL);
}

static async void taken_pipe_is_the_callers(void) {
    weft_process *child = await start("cat", (weft_process_options){0});
    weft_stream *input = weft_process_take_pipe(child, STDIN_FILENO);
    weft_stream *output = weft_process_take_pipe(child, STDOUT_FILENO);
    defer weft_close(output);
    assert_null(weft_process_pipe(child, STDIN_FILENO));
    assert_null(weft_process_take_pipe(child, STDIN_FILENO));
    assert_int_equal(await weft_write(input, "abc", 3), 0);
    weft_close(input);
    await expect_exit(child, 0, 0);
    await weft_process_free(child);
    char bytes[3];
    assert_int_equal(await weft_read_exact(output, bytes, 3), 0);
    assert_memory_equal(bytes, "abc", 3);
}

static async void errors_go_apart_or_with_the_output_or_nowhere(void) {
    const char *script = "echo a; echo b >&2 && cat && echo c";
    weft_process_options options = {.in = WEFT_STDIO_NULL, .err = WEFT_STDIO_STDOUT};
    await expect_output(script, options, "a\nb\nc\n");
    options.err = WEFT_STDIO_NULL;
    await expect_output(script, options, "a\nc\n");

    options.err = WEFT_STDIO_PIPE;
    weft_process *child = await start(script, options);
    defer await weft_process_free(child);
    await expect_exit(child, 0, 0);
    await expect(child, STDOUT_FILENO, "a\nc\n");
    await expect(child, STDERR_FILENO, "b\n");
}

static int readable_text(const char *text) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    return ends[0];
}

static async void given_descriptors_may_swap_places_or_keep_them(void) {
    int a = readable_text("a");
    int b = readable_text("b");
    int c = readable_text("c");
    int extra[64] = {0};
    extra[a - 3] = WEFT_STDIO_FD(b);
    extra[b - 3] = WEFT_STDIO_FD(a);
    extra[c - 3] = WEFT_STDIO_FD(c);
    char script[64];
    snprintf(script, sizeof script, "cd /dev/fd; cat %d %d %d", a, b, c);
    await expect_output(script, (weft_process_options){.extra = extra, .extra_count = 64}, "bac");
    assert_int_equal(close(a) | close(b) | close(c), 0);
}

static async void pipes_work_when_the_parent_has_no_standard_input(void) {
    int saved = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    close(STDIN_FILENO);
    weft_process *child = await start("cat", (weft_process_options){0});
    assert_int_equal(await weft_write(weft_process_pipe(child, STDIN_FILENO), "x", 1), 0);
    await expect(child, STDOUT_FILENO, "x");
    await weft_process_free(child);
    assert_int_equal(dup2(saved, STDIN_FILENO), STDIN_FILENO);
    close(saved);
}

static async void extra_pipe_goes_both_ways(void) {
    weft_process_options options = {.extra = (int[]){WEFT_STDIO_PIPE}, .extra_count = 1};
    weft_process *child = await start("cat <&3 >&3", options);
    defer await weft_process_free(child);
    assert_int_equal(await weft_write(weft_process_pipe(child, 3), "back", 4), 0);
    await expect(child, 3, "back");
    assert_int_equal(await weft_shutdown(weft_process_pipe(child, 3)), 0);
    await expect_exit(child, 0, 0);
}

/* The number after `label` in a file of /proc/PID. */
static unsigned long long proc_number(pid_t pid, const char *file, const char *label, int base) {
    char text[4096] = {0};
    snprintf(text, sizeof text, "/proc/%d/%s", (int)pid, file);
    int fd = open(text, O_RDONLY);
    assert_true(read(fd, text, sizeof text - 1) > 0);
    close(fd);
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : ~0ULL;
}

/* Starts `cat` with no shell in between, and sees it run. */
static async int start_cat(weft_process **child, weft_process_options options) {
    options.in = options.out = WEFT_STDIO_PIPE;
    assert_int_equal(await weft_process_spawn(child, (const char *[]){"cat", NULL}, &options), 0);
    assert_int_equal(await weft_write(weft_process_pipe(*child, STDIN_FILENO), "?", 1), 0);
    await expect(*child, STDOUT_FILENO, "?");
    return weft_process_pid(*child);
}

static async void ends_of_the_child_block(void) {
    weft_process_options options = {
        .err = WEFT_STDIO_PIPE, .extra = (int[]){WEFT_STDIO_PIPE}, .extra_count = 1};
    weft_process *child;
    pid_t pid = await start_cat(&child, options);
    defer await weft_process_free(child);
    for (int fd = 0; fd < 4; fd++) {
        char file[32];
        snprintf(file, sizeof file, "fdinfo/%d", fd);
        assert_false(proc_number(pid, file, "flags:", 8) & O_NONBLOCK);
        assert_true(fcntl(weft_stream_fd(weft_process_pipe(child, fd)), F_GETFL) & O_NONBLOCK);
    }
}

static async void sibling_inherits_no_pipe(void) {
    weft_process *first = await start("cat", (weft_process_options){0});
    defer await weft_process_free(first);
    weft_process *second = await start("exec cat", (weft_process_options){0});
    defer await weft_process_free(second);
    assert_int_equal(await weft_shutdown(weft_process_pipe(first, STDIN_FILENO)), 0);
    await expect_exit(first, 0, 0);
}

static async void write_to_an_ended_child_raises_no_sigpipe(void) {
    signal(SIGPIPE, SIG_DFL);
    weft_process *child = await start("exit 0", (weft_process_options){0});
    defer await weft_process_free(child);
    assert_int_equal(await weft_write(weft_process_pipe(child, STDIN_FILENO), pattern(), LARGE),
                     -EPIPE);
    assert_ptr_equal(signal(SIGPIPE, SIG_DFL), SIG_DFL);
}

static async void child_gets_the_group_or_session_asked_for(void) {
    for (int kind = 0; kind < 4; kind++) {
        weft_process_options options = {.new_group = kind & 1, .new_session = kind & 2};
        weft_process *child;
        pid_t pid = await start_cat(&child, options);
        defer await weft_process_free(child);
        assert_int_equal(getpgid(pid), kind != 0 ? pid : getpgid(0));
        assert_int_equal(getsid(pid), options.new_session ? pid : getsid(0));
    }
}

typedef struct signal_state {
    unsigned blocked;
    unsigned ignored;
} signal_state;

/* Of the standard signals only: the C library has its own ways with the next two. */
static signal_state state_of(pid_t pid) {
    return (signal_state){(unsigned)proc_number(pid, "status", "SigBlk:", 16) << 1,
                          (unsigned)proc_number(pid, "status", "SigIgn:", 16) << 1};
}

static async void look_at_child(signal_state *state) {
    weft_process *child;
    *state = state_of(await start_cat(&child, (weft_process_options){0}));
    await weft_process_free(child);
}

static long look_from_own_loop(void *state) {
    return weft_run(look_at_child(state));
}

static async void child_has_the_mask_and_ignores_of_the_program(void) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    defer pthread_sigmask(SIG_UNBLOCK, &mask, NULL);
    signal(SIGUSR2, SIG_IGN);
    defer signal(SIGUSR2, SIG_DFL);
    signal_state program = state_of(getpid());
    assert_true(program.blocked & 1U << SIGUSR1);

    weft_signals *set;
    assert_int_equal(weft_signals_open(&set, SIGTERM), 0);
    defer weft_signals_close(set);
    signal_state children[2];
    await look_at_child(&children[0]);
    weft_pool *pool = weft_pool_new(NULL);
    assert_int_equal(await weft_pool_run(pool, look_from_own_loop, &children[1]), 0);
    weft_pool_free(pool);
    for (int i = 0; i < 2; i++)
        assert_memory_equal(&children[i], &program, sizeof program);
}

static async void signal_that_a_set_holds_still_kills_the_child(void) {
    weft_signals *set;
    assert_int_equal(weft_signals_open(&set, SIGTERM, SIGCHLD), 0);
    defer weft_signals_close(set);
    weft_process *child;
    await start_cat(&child, (weft_process_options){0});
    defer await weft_process_free(child);
    assert_int_equal(weft_process_kill(child, SIGTERM), 0);
    assert_int_equal(await weft_signals_next(set), SIGCHLD);
    await expect_exit(child, -1, SIGTERM);
}

static async void shortage_of_descriptors_at_any_step_leaks_nothing(void) {
    weft_process_options options = {.in = WEFT_STDIO_PIPE,
                                    .out = WEFT_STDIO_PIPE,
                                    .err = WEFT_STDIO_FD(STDERR_FILENO),
                                    .extra = (int[]){WEFT_STDIO_PIPE},
                                    .extra_count = 1};
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    weft_process *child = NULL;
    for (rlim_t limit = 4; !child; limit++) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, usual.rlim_max});
        int error = await weft_process_spawn(&child, succeeds, &options);
        setrlimit(RLIMIT_NOFILE, &usual);
        assert_int_equal(error, child ? 0 : -EMFILE);
    }
    await expect_exit(child, 0, 0);
    await weft_process_free(child);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CHILD_TEST(arguments_arrive_untouched),
        CHILD_TEST(environment_and_folder_are_inherited_or_given),
        CHILD_TEST(ends_of_a_weft_pipe_make_a_pipeline),
        CHILD_TEST(pipe_blocks_only_as_a_standard_stream_of_the_child),
        CHILD_TEST(failure_to_start_is_an_error_of_the_spawn),
        CHILD_TEST(wrong_options_are_refused),
        CHILD_TEST(taken_pipe_is_the_callers),
        CHILD_TEST(errors_go_apart_or_with_the_output_or_nowhere),
        CHILD_TEST(given_descriptors_may_swap_places_or_keep_them),
        CHILD_TEST(pipes_work_when_the_parent_has_no_standard_input),
        CHILD_TEST(extra_pipe_goes_both_ways),
        CHILD_TEST(ends_of_the_child_block),
        CHILD_TEST(sibling_inherits_no_pipe),
        CHILD_TEST(write_to_an_ended_child_raises_no_sigpipe),
        CHILD_TEST(child_gets_the_group_or_session_asked_for),
        CHILD_TEST(child_has_the_mask_and_ignores_of_the_program),
        CHILD_TEST(signal_that_a_set_holds_still_kills_the_child),
        CHILD_TEST(shortage_of_descriptors_at_any_step_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
