/* Each part of the core, with 32-bit pointers and in the example's block of 2 KiB. */
#include "check.h"

static async int count_to(int last) {
    for (int i = 1; i <= last; i++) {
        if (await weft_emit(&i) < 0)
            return -1;
    }
    return 0;
}

static async void generator_gives_its_items(void) {
    WEFT_GENERATOR(numbers, int, count_to(4));
    int sum = 0;
    for (int number; await weft_generator_next(numbers, &number) == 0;)
        sum += number;
    CHECK(sum == 10);
}

static void coroutine_gives_its_items(void) {
    weft_coroutine *numbers = weft_coroutine_new(sizeof(int), count_to(3));
    int sum = 0;
    for (int number; weft_coroutine_next(numbers, &number) == 0;)
        sum += number;
    weft_coroutine_free(numbers);
    CHECK(sum == 6);
}

static async int send_later(weft_chan *chan, int64_t item) {
    await weft_sleep(WEFT_MS(10));
    return await weft_chan_send(chan, &item);
}

static async void select_takes_the_first_to_come(void) {
    weft_chan *chan = weft_chan_new(sizeof(int64_t), 0);
    defer weft_chan_free(chan);
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, send_later(chan, INT64_MAX));
    int64_t item = 0;
    size_t chosen;
    weft_arm arms[] = {weft_on_deadline(WEFT_SEC(1)), weft_on_recv(chan, &item)};
    CHECK(await weft_select(&chosen, arms, 2) == 0 && chosen == 1 && item == INT64_MAX);
}

static async void add_under(weft_mutex *mutex, int *total) {
    CHECK(await weft_mutex_lock(mutex) == 0);
    defer weft_mutex_unlock(mutex);
    int before = *total;
    await weft_yield();
    *total = before + 1;
}

static async void mutex_keeps_tasks_apart(void) {
    weft_mutex mutex = {0};
    int total = 0;
    WEFT_GROUP(tasks);
    for (int i = 0; i < 8; i++)
        weft_spawn(&tasks, add_under(&mutex, &total));
    CHECK(await weft_join(&tasks) == 0 && total == 8);
}

static async int hang(bool *cleaned) {
    defer *cleaned = await weft_sleep(WEFT_MS(1)) == 0;
    return await weft_wait(UINT64_MAX);
}

static async void timeout_outlasts_a_wrap_of_the_counter(void) {
    bool cleaned = false;
    int64_t start = weft_now();
    CHECK(await weft_timeout(WEFT_SEC(400), hang(&cleaned)) == -ETIMEDOUT && cleaned);
    CHECK(weft_now() - start >= WEFT_SEC(400) && weft_now() - start < WEFT_SEC(401));
}

static async void race_has_one_winner(void) {
    size_t winner;
    CHECK(await weft_race(&winner, weft_sleep(WEFT_SEC(2)), weft_sleep(WEFT_SEC(1))) == 0);
    CHECK(winner == 1);
}

static async int64_t descend(int depth) {
    if (depth == 0)
        return await weft_yield();
    return UINT32_MAX + await descend(depth - 1);
}

static async void recursion_unwinds_before_the_stack_runs_out(void) {
    CHECK(await descend(40) == 40 * (int64_t)UINT32_MAX);
}

async int main(void) {
    /* From here on, this function has a frame. */
    await weft_yield();
    size_t used = weft_platform_memory_used();
    await generator_gives_its_items();
    coroutine_gives_its_items();
    await select_takes_the_first_to_come();
    await mutex_keeps_tasks_apart();
    await timeout_outlasts_a_wrap_of_the_counter();
    await race_has_one_winner();
    await recursion_unwinds_before_the_stack_runs_out();
    CHECK(weft_platform_memory_used() == used);
    return 0;
}
