/* Usage: traced ITEMS MEMORY SEED. Prints the trace of a producer, a consumer and two bystanders.
 */
#include <stdlib.h>
#include <weft.h>

static async void produce(weft_chan *items, long count) {
    for (long i = 0; i < count; i++)
        await weft_chan_send(items, &i);
    await weft_sleep(WEFT_MS(1));
    weft_chan_close(items);
}

static async void stand(void) {
    weft_event never = {0};
    await weft_event_wait(&never);
}

static async void consume(weft_chan *items);

static async int run(long count) {
    weft_chan *items = weft_chan_new(sizeof(long), 0);
    defer weft_chan_free(items);
    WEFT_GROUP(bystanders);
    weft_spawn(&bystanders, stand());
    WEFT_GROUP(pair);
    weft_spawn(&pair, consume(items));
    weft_spawn(&pair, produce(items, count));
    await weft_join(&pair);
    await weft_timeout(WEFT_MS(1), stand());
    await weft_yield();
    return weft_trace_write(weft_loop_current(), stdout);
}

static void ignore(const weft_slow_task *task, void *argument) {
    (void)task;
    (void)argument;
}

static async int start(long count, size_t memory) {
    /* Some traces begin in the middle of a run that a hook observes already. */
    if (memory > 0) {
        weft_loop_set_slow_task_hook(weft_loop_current(), WEFT_FOREVER, ignore, NULL);
        await weft_yield();
    }
    int error =
        weft_trace_start(weft_loop_current(), &(weft_trace_options){.memory_limit = memory});
    await weft_yield();
    return error < 0 ? error : await run(count);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    const weft_loop_options options = {.virtual_clock = true, .seed = strtoul(argv[3], NULL, 10)};
    return weft_run_with(&options, start(strtol(argv[1], NULL, 10), strtoul(argv[2], NULL, 10))) <
           0;
}

#line 1 "a \"b\"\\c\té€🧵 \351 \300\200 \355\240\200.c"
static async void consume(weft_chan *items) {
    for (long item; await weft_chan_recv(items, &item) == 0;) {
    }
}
