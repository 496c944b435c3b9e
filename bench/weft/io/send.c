/* Sending a cached file over loopback TCP, to a thread that drops it. COUNT is in passes. */
#include "io.h"
#include <netinet/in.h>
#include <pthread.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MEBIBYTE = 1024 * 1024
};

typedef struct transfer {
    weft_stream *file;
    weft_stream *peer;
    int64_t size;
    int far_end;
    uint64_t received;
    pthread_t receiver;
    int64_t start;
} transfer;

static void *receive(void *argument) {
    static char unused[MEBIBYTE];
    transfer *self = argument;
    for (ssize_t count; (count = recv(self->far_end, unused, sizeof unused, MSG_TRUNC)) > 0;)
        self->received += (uint64_t)count;
    return NULL;
}

static async void begin(transfer *self, const char *path) {
    check_result(await weft_file_open(&self->file, path, O_RDONLY, 0));
    weft_file_status status;
    check_result(await weft_file_stat(self->file, &status));
    self->size = status.size;
    bench_check(self->size > 0, "the file is empty");

    weft_listener *listener;
    check_result(await weft_listen(&listener, "127.0.0.1:0", NULL));
    defer weft_listener_close(listener);
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)weft_listener_port(listener)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    self->far_end = socket(AF_INET, SOCK_STREAM, 0);
    bench_check(self->far_end >= 0, "cannot make a socket");
    bench_check(connect(self->far_end, (struct sockaddr *)&address, sizeof address) == 0,
                "cannot connect");
    check_result(await weft_accept(listener, &self->peer));
    bench_check(pthread_create(&self->receiver, NULL, receive, self) == 0, "cannot start a thread");
    self->start = bench_now();
}

/* Returns the time for each MiB. */
static double end(transfer *self, uint64_t passes) {
    weft_close(self->peer);
    pthread_join(self->receiver, NULL);
    double time = time_each(self->start, self->received) * MEBIBYTE;
    bench_check(self->received == passes * (uint64_t)self->size, "bytes are missing");
    close(self->far_end);
    weft_close(self->file);
    return time;
}

async double time_send(const job *job) {
    transfer self = {0};
    await begin(&self, job->path);
    for (uint64_t pass = 0; pass < job->count; pass++) {
        check_result(await weft_file_seek(self.file, 0, SEEK_SET, NULL));
        check_result(await weft_copy(self.peer, self.file));
    }
    return end(&self, job->count);
}

async double time_bare_send(const job *job) {
    transfer self = {0};
    await begin(&self, job->path);
    int peer = weft_stream_fd(self.peer);
    int file = weft_stream_fd(self.file);
    bench_check(fcntl(peer, F_SETFL, 0) == 0, "cannot make the socket block");
    for (uint64_t pass = 0; pass < job->count; pass++) {
        for (off_t offset = 0; offset < self.size;)
            bench_check(sendfile(peer, file, &offset, (size_t)(self.size - offset)) > 0,
                        "sendfile failed");
    }
    return end(&self, job->count);
}
