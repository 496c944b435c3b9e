/* Tickers. */
#include "support/test.h"

static async void work_between_ticks_causes_no_drift(void) {
    weft_ticker ticker = weft_ticker_every(10);
    for (int i = 1; i <= 1000; i++) {
        assert_int_equal(await weft_ticker_wait(&ticker), 0);
        assert_int_equal(elapsed(), 10 * i);
        assert_int_equal(weft_ticker_missed(&ticker), 0);
        spend_time(i % 10);
    }
}

static async void stall_gives_one_late_tick_and_keeps_the_phase(void) {
    weft_ticker ticker = weft_ticker_every(10);
    spend_time(47);
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(elapsed(), 47);
    assert_int_equal(weft_ticker_missed(&ticker), 3);
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(elapsed(), 50);
    assert_int_equal(weft_ticker_missed(&ticker), 0);
}

static async void first_tick_may_be_at_any_time(void) {
    weft_ticker ticker = weft_ticker_from(weft_now() + 3, 10);
    await weft_ticker_wait(&ticker);
    assert_int_equal(elapsed(), 3);
    ticker = weft_ticker_from(INT64_MIN, WEFT_FOREVER);
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(weft_ticker_missed(&ticker), 1);
    ticker = weft_ticker_every(WEFT_FOREVER);
    assert_int_equal(await weft_timeout(WEFT_SEC(9), weft_ticker_wait(&ticker)), -ETIMEDOUT);
}

static async void period_must_be_positive(void) {
    weft_ticker ticker = {0};
    assert_int_equal(await weft_ticker_wait(&ticker), -EINVAL);
    ticker = weft_ticker_from(WEFT_FOREVER, -1);
    assert_int_equal(await weft_ticker_wait(&ticker), -EINVAL);
}

static async void cancelled_wait_takes_no_tick(void) {
    weft_ticker ticker = weft_ticker_every(10);
    assert_int_equal(await weft_timeout(9, weft_ticker_wait(&ticker)), -ETIMEDOUT);
    assert_int_equal(await weft_timeout(1, weft_ticker_wait(&ticker)), 0);
    spend_time(10);
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        assert_int_equal(await weft_ticker_wait(&ticker), -ECANCELED);
    }
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(elapsed(), 20);
}

static async void select_takes_a_tick_only_with_its_arm(void) {
    weft_ticker fast = weft_ticker_every(10);
    weft_ticker slow = weft_ticker_every(20);
    weft_arm arms[] = {weft_on_tick(&fast), weft_on_tick(&slow), weft_on_tick(&slow),
                       weft_on_tick(NULL), weft_on_deadline(1005)};
    int counts[5] = {0};
    for (size_t chosen = 0; chosen != 4; counts[chosen]++)
        assert_int_equal(await weft_select(&chosen, arms, 5), 0);
    assert_int_equal(counts[0], 100);
    assert_int_equal(counts[1] + counts[2], 50);
    assert_int_equal(counts[3], 0);
}

static async int race_in_step(void) {
    weft_ticker one = weft_ticker_every(10);
    weft_ticker other = weft_ticker_every(10);
    const int64_t end = weft_now() + 505;
    int counts[4] = {0};
    for (size_t winner = 0; winner != 3; counts[winner]++)
        await weft_race(&winner, weft_sleep_until((weft_now() / 10 + 1) * 10),
                        weft_ticker_wait(&one), weft_timeout(10, weft_ticker_wait(&other)),
                        weft_sleep_until(end));
    assert_int_equal(counts[1], 50);
    assert_int_equal(counts[2], 50);
    return 0;
}

static void race_loses_no_tick(void) {
    for (unsigned seed = 0; seed < 50; seed++) {
        const weft_loop_options options = {.virtual_clock = true, .seed = seed};
        assert_int_equal(weft_run_with(&options, race_in_step()), 0);
    }
}

static async void count_ticks(weft_ticker *ticker, int *count) {
    while (await weft_ticker_wait(ticker) == 0)
        ++*count;
}

static async void crowd_takes_turns(void) {
    static int counts[1000];
    weft_ticker ticker = weft_ticker_every(10);
    WEFT_GROUP(crowd);
    for (int i = 0; i < 1000; i++)
        weft_spawn(&crowd, count_ticks(&ticker, &counts[i]));
    await weft_sleep(30005);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(counts[i], 3);
}

static async void lose_the_first_tick(weft_ticker *ticker) {
    size_t winner;
    await weft_race(&winner, weft_sleep(10), weft_ticker_wait(ticker));
    assert_int_equal(winner, 0);
}

static async void tick_of_a_loser_goes_to_the_next_waiter(void) {
    weft_ticker ticker = weft_ticker_every(10);
    WEFT_GROUP(losers);
    weft_spawn(&losers, lose_the_first_tick(&ticker));
    await weft_sleep(1);
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(elapsed(), 10);
}

static async void reset_reaches_the_waiters(void) {
    int count = 0;
    weft_ticker ticker = weft_ticker_every(WEFT_SEC(1));
    WEFT_GROUP(waiters);
    weft_spawn(&waiters, count_ticks(&ticker, &count));
    weft_spawn(&waiters, count_ticks(&ticker, &count));
    await weft_sleep(5);
    weft_ticker_reset(&ticker, 10);
    await weft_sleep(29);
    assert_int_equal(count, 2);
    weft_ticker_reset(&ticker, 0);
    assert_int_equal(await weft_join(&waiters), 0);
    assert_int_equal(elapsed(), 34);
}

static async void wait_in_a_coroutine(void) {
    weft_ticker ticker = weft_ticker_from(weft_now(), 10);
    assert_int_equal(await weft_ticker_wait(&ticker), 0);
    assert_int_equal(await weft_ticker_wait(&ticker), -ENOTSUP);
    note("done");
}

static void coroutine_cannot_wait(void) {
    weft_coroutine *coroutine = weft_coroutine_new(sizeof(int), wait_in_a_coroutine());
    int item;
    assert_int_equal(weft_coroutine_next(coroutine, &item), -EPIPE);
    weft_coroutine_free(coroutine);
    assert_trace("done");
}

WEFT_FRAME(int, tick_on_a_host) {
    weft_ticker ticker;
    int64_t start;
};

static async int tick_on_a_host(void) {
    return WEFT_START(tick_on_a_host);
}

WEFT_BEGIN(tick_on_a_host, f)
    f->start = weft_now();
    weft_ticker_reset(&f->ticker, WEFT_SEC(60));
    WEFT_AWAIT(weft_ticker_wait(&f->ticker));
    WEFT_AWAIT(weft_ticker_wait(&f->ticker));
    WEFT_RETURN(weft_now() - f->start == WEFT_SEC(120) ? 0 : -ERANGE);
WEFT_END

static void macro_form_ticks_in_a_simulation(void) {
    weft_sim *sim = weft_sim_new(&(weft_sim_options){.seed = 1});
    weft_sim_spawn(sim, "host", tick_on_a_host());
    assert_int_equal(weft_sim_run(sim), 0);
    weft_sim_free(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(work_between_ticks_causes_no_drift),
        ASYNC_TEST(stall_gives_one_late_tick_and_keeps_the_phase),
        ASYNC_TEST(first_tick_may_be_at_any_time),
        ASYNC_TEST(period_must_be_positive),
        ASYNC_TEST(cancelled_wait_takes_no_tick),
        ASYNC_TEST(select_takes_a_tick_only_with_its_arm),
        PLAIN_TEST(race_loses_no_tick),
        ASYNC_TEST(crowd_takes_turns),
        ASYNC_TEST(tick_of_a_loser_goes_to_the_next_waiter),
        ASYNC_TEST(reset_reaches_the_waiters),
        PLAIN_TEST(coroutine_cannot_wait),
        PLAIN_TEST(macro_form_ticks_in_a_simulation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
