/* A cancel and a completion come together, in each order. WEFT_TIES says how many times. */
#include "fixture.h"

#include <stdlib.h>
#include <unistd.h>

static int ties = 600;

/* The cancel comes before the loop has polled, or at one of the steps after that. */
static async void cancel_at_step(weft_group *victims, int step) {
    if (step % 4 > 0)
        await poll_once();
    if (step % 4 > 1)
        await run_without_polling();
    weft_group_cancel(victims);
    await weft_join(victims);
}

/* On io_uring, a request is still in the submission queue in one case, and parked in the other. */
static async void let_start(int step) {
    if (step / 4 % 2)
        await weft_yield();
    else
        await run_without_polling();
}

static async void cancelled_reads_lose_no_byte(void) {
    pair ours;
    await open_pair(&ours, IPV4);
    defer close_pair(&ours);
    int cancelled = 0;
    for (int tie = 0; tie < ties; tie++) {
        const char sent[] = {(char)('a' + tie % 26), (char)('A' + tie % 26), '\0'};
        reading got[2];
        WEFT_GROUP(readers);
        for (int i = 0; i < 2; i++)
            weft_spawn(&readers, read_into(&got[i], ours.stream, 1));
        await let_start(tie);
        deliver(&ours, sent);
        await cancel_at_step(&readers, tie);

        for (int i = 0; i < 2; i++) {
            if (got[i].result == -ECANCELED) {
                cancelled++;
                await read_into(&got[i], ours.stream, 1);
            }
            assert_int_equal(got[i].result, 1);
            assert_int_equal(got[i].bytes[0], sent[i]);
        }
    }
    assert_in_range(cancelled, 1, 2 * ties - 1);
}

static async void cancelled_accepts_lose_no_connection(void) {
    server host;
    await open_server(&host, LOCAL, NULL);
    defer weft_listener_close(host.listener);
    int cancelled = 0;
    for (int tie = 0; tie < ties; tie++) {
        accepting got;
        WEFT_GROUP(acceptors);
        weft_spawn(&acceptors, accept_into(&got, host.listener));
        await let_start(tie);
        int client = dial(&host);
        assert_int_equal(sys.write(client, &tie, sizeof tie), sizeof tie);
        await cancel_at_step(&acceptors, tie);

        if (got.result == -ECANCELED) {
            cancelled++;
            assert_null(got.stream);
            await accept_into(&got, host.listener);
        }
        assert_int_equal(got.result, 0);
        int number;
        assert_int_equal(sys.read(descriptor_of(got.stream), &number, sizeof number),
                         sizeof number);
        assert_int_equal(number, tie);
        weft_close(got.stream);
        sys.close(client);
    }
    assert_in_range(cancelled, 1, ties - 1);
}

static async void connect_into(accepting *outcome, const char *address) {
    outcome->result = await weft_connect(&outcome->stream, address, NULL);
}

/* In every fifth round the backlog is full, so that the cancel wins on any back end. The listener's
 * close resets what it holds, which leaves no port in TIME_WAIT. */
static async void cancelled_connects_leave_nothing_open(void) {
    static const weft_listen_options small = {.backlog = 1};
    int cancelled = 0;
    for (int tie = 0; tie < ties; tie++) {
        server host;
        await open_server(&host, IPV4, &small);
        int queued[2];
        int fillers = tie % 5 == 0 ? 2 : 0;
        for (int i = 0; i < fillers; i++)
            queued[i] = dial(&host);
        accepting got;
        WEFT_GROUP(connectors);
        weft_spawn(&connectors, connect_into(&got, host.address));
        await let_start(tie);
        await cancel_at_step(&connectors, tie);

        assert_int_equal(got.result, got.stream ? 0 : -ECANCELED);
        cancelled += !got.stream;
        weft_listener_close(host.listener);
        weft_close(got.stream);
        for (int i = 0; i < fillers; i++)
            sys.close(queued[i]);
    }
    assert_in_range(cancelled, 1, ties - 1);
}

/* The fixture's patience would not last for a long run. */
static void run_ties(void **state) {
    typedef async void async_test(void);
    assert_int_equal(weft_run(((async_test *)*state)()), 0);
}

#define TIE_TEST(function)                                                                         \
    { #function, run_ties, enter_test, leave_test, (void *)(function) }

int main(void) {
    const char *wanted = getenv("WEFT_TIES");
    if (wanted)
        ties = (int)strtol(wanted, NULL, 10);
    const struct CMUnitTest tests[] = {
        TIE_TEST(cancelled_reads_lose_no_byte),
        TIE_TEST(cancelled_accepts_lose_no_connection),
        TIE_TEST(cancelled_connects_leave_nothing_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
