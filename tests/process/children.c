#include "children.h"

#include <string.h>
#include <sys/wait.h>

int leave_child_test(void **state) {
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    return leave_test(state);
}

async weft_process *start(const char *script, weft_process_options options) {
    const char *argv[] = {"sh", "-c", script, NULL};
    options.in = options.in != 0 ? options.in : WEFT_STDIO_PIPE;
    options.out = options.out != 0 ? options.out : WEFT_STDIO_PIPE;
    weft_process *child;
    assert_int_equal(await weft_process_spawn(&child, argv, &options), 0);
    return child;
}

async void expect(weft_process *child, int fd, const char *text) {
    char bytes[256] = {0};
    for (size_t filled = 0; filled < strlen(text);) {
        ssize_t count =
            await weft_read(weft_process_pipe(child, fd), bytes + filled, strlen(text) - filled);
        assert_true(count > 0);
        filled += (size_t)count;
    }
    assert_string_equal(bytes, text);
}

async void expect_end(weft_process *child, int fd) {
    char byte;
    assert_int_equal(await weft_read(weft_process_pipe(child, fd), &byte, 1), 0);
}

async void expect_exit(weft_process *child, int code, int signal) {
    weft_exit_status status;
    assert_int_equal(await weft_process_wait(child, &status), 0);
    assert_int_equal(status.code, code);
    assert_int_equal(status.signal, signal);
}
