#include "support/child.h"

#include "support/test.h"
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void be_child(void (*misuse)(void), FILE *errors) {
    /* cmocka would catch a crash, and the child would run the remaining tests. */
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(fileno(errors), STDERR_FILENO);
    misuse();
    _exit(0);
}

void assert_stops(void (*misuse)(void), const char *message) {
    FILE *errors = tmpfile();
    assert_non_null(errors);
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        be_child(misuse, errors);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);

    char printed[1024];
    rewind(errors);
    printed[fread(printed, 1, sizeof printed - 1, errors)] = '\0';
    fclose(errors);
    /* An emulator adds a line of its own. */
    char *from_emulator = strstr(printed, "qemu: uncaught target signal");
    if (from_emulator)
        *from_emulator = '\0';
    char expected[256];
    snprintf(expected, sizeof expected, "weft: %s\n", message);
    assert_string_equal(printed, expected);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGABRT);
}
