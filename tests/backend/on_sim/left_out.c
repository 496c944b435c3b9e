/* A case that is marked REAL_ONLY is skipped, but only once it has failed on the simulator in a
 * process of its own. So a mark cannot outlive its reason. */
#include "on_sim.h"

#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    MOST_CASES = 100,
    PATIENCE_SECONDS = 30
};

typedef struct marked_case {
    struct CMUnitTest test;
    const char *reason;
} marked_case;

static void exit_as_failed(int number) {
    (void)number;
    _exit(EXIT_FAILURE);
}

static _Noreturn void try_case(const struct CMUnitTest *test, const char *folder) {
    /* A failed assertion would otherwise jump back into cmocka, which would run the other cases. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    signal(SIGABRT, exit_as_failed);
    alarm(PATIENCE_SECONDS);
    int nowhere = open("/dev/null", O_WRONLY);
    if (chdir(folder) < 0 || dup2(nowhere, STDOUT_FILENO) < 0 || dup2(nowhere, STDERR_FILENO) < 0)
        raise(SIGKILL);
    void *state = test->initial_state;
    if (test->setup_func)
        test->setup_func(&state);
    test->test_func(&state);
    if (test->teardown_func)
        test->teardown_func(&state);
    _exit(EXIT_SUCCESS);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void skip_if_it_fails(void **state) {
    const marked_case *self = *state;
    char folder[] = "/tmp/weft-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        try_case(&self->test, folder);
    int status = 0;
    bool has_run = child > 0 && waitpid(child, &status, 0) == child;
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    if (!has_run || !WIFEXITED(status))
        fail_msg("%s could not be tried on the simulator, or hung there", self->test.name);
    if (WEXITSTATUS(status) == EXIT_SUCCESS)
        fail_msg("%s passes on the simulator: remove its REAL_ONLY", self->test.name);
    print_message("%s is left out: the simulator has no %s\n", self->test.name, self->reason);
    skip();
}

void leave_case_out(struct CMUnitTest *test, const char *reason) {
    static marked_case cases[MOST_CASES];
    static size_t count;
    assert_true(count < MOST_CASES);
    cases[count] = (marked_case){*test, reason};
    *test = (struct CMUnitTest){
        .name = test->name, .test_func = skip_if_it_fails, .initial_state = &cases[count++]};
}
