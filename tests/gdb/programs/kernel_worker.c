/* Makes a worker thread of io_uring on its loop's thread, says so, and waits for its input. */
#include <liburing.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <weft.h>

async int main(void) {
    struct io_uring ring;
    if (io_uring_queue_init(1, &ring, 0) < 0)
        return 1;
    defer io_uring_queue_exit(&ring);
    struct io_uring_sqe *request = io_uring_get_sqe(&ring);
    io_uring_prep_nop(request);
    request->flags |= IOSQE_ASYNC;
    if (io_uring_submit_and_wait(&ring, 1) < 0)
        return 1;
    /* Under Yama, only an ancestor could attach otherwise. */
    prctl(PR_SET_PTRACER, getppid());
    puts("ready");
    fflush(stdout);
    char byte;
    return read(STDIN_FILENO, &byte, 1) < 0;
}
