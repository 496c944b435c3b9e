/*
 * A bounded pool of workers: `workers JOBS`. The producer waits while the queue is full. On SIGINT
 * it stops producing, and the workers get a second to finish the jobs that were accepted.
 */
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum {
    WORKERS = 3,
    QUEUE_LENGTH = 4
};

static async int work(weft_chan *queue) {
    long job;
    int error;
    while ((error = await weft_chan_recv(queue, &job)) == 0) {
        error = await weft_sleep(WEFT_MS(1 + job % 3));
        if (error < 0)
            return error;
        printf("finished %ld\n", job);
    }
    return error == -EPIPE ? 0 : error;
}

static async int produce(weft_chan *queue, long count) {
    for (long job = 0; job < count; job++) {
        int error = await weft_chan_send(queue, &job);
        if (error < 0)
            return error;
        printf("accepted %ld\n", job);
    }
    return 0;
}

static int fail(long error) {
    fprintf(stderr, "stopped early: %s\n", weft_strerror((int)error));
    return 1;
}

async int main(int argc, char **argv) {
    char *end = NULL;
    long count = argc == 2 ? strtol(argv[1], &end, 10) : -1;
    if (count < 0 || end == argv[1] || *end) {
        fprintf(stderr, "usage: %s JOBS\n", argv[0]);
        return 2;
    }
    weft_signals *interrupt;
    long error = weft_signals_open(&interrupt, SIGINT);
    if (error < 0)
        return fail(error);
    defer weft_signals_close(interrupt);

    weft_chan *queue = weft_chan_new(sizeof(long), QUEUE_LENGTH);
    if (!queue)
        return fail(-ENOMEM);
    defer weft_chan_free(queue);

    WEFT_GROUP(workers);
    for (int i = 0; i < WORKERS; i++)
        weft_spawn(&workers, work(queue));

    /* A send that loses this race is cancelled, and so has accepted nothing. */
    error = await weft_race(NULL, produce(queue, count), weft_signals_next(interrupt));
    weft_chan_close(queue);
    if (error >= 0)
        error = await weft_timeout(WEFT_SEC(1), weft_join(&workers));
    return error < 0 ? fail(error) : 0;
}
