/* The order workflow against services that keep books, on the virtual clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "order/order.h"
#include <cmocka.h>

enum {
    MOST_MOMENTS = 64,
    SEEDS = 4
};

#define HOUR WEFT_SEC(60 * 60)

typedef struct script {
    int reserve_result;
    int busy_charges;
    int hung_charges;
    int charge_result;
    int ship_result;
    bool never_confirmed;
    int expected;
} script;

static const script scripts[] = {
    {.expected = 0},
    {.busy_charges = 2, .hung_charges = 1, .expected = 0},
    {.reserve_result = -ENOSPC, .expected = -ENOSPC},
    {.busy_charges = 4, .expected = -EAGAIN},
    {.charge_result = -EACCES, .expected = -EACCES},
    {.never_confirmed = true, .expected = -ETIMEDOUT},
    {.ship_result = -EIO, .expected = -EIO},
};

static struct {
    script script;
    int reserved;
    int charged;
    int shipped;
    /* When each service call began and ended. Between two of these, the workflow is in one await.
     */
    int64_t moments[MOST_MOMENTS];
    size_t moment_count;
} books;

static void note_moment(void) {
    assert_in_range(books.moment_count, 0, MOST_MOMENTS - 1);
    books.moments[books.moment_count++] = weft_now();
}

static async int call_service(int64_t duration, int result, int *account, int change) {
    note_moment();
    int error = await weft_sleep(duration);
    note_moment();
    if (error == 0 && result == 0)
        *account += change;
    return error < 0 ? error : result;
}

async int reserve_stock(const order *o) {
    (void)o;
    return await call_service(WEFT_SEC(1), books.script.reserve_result, &books.reserved, 1);
}

async int release_stock(const order *o) {
    (void)o;
    return await call_service(WEFT_SEC(1), 0, &books.reserved, -1);
}

async int charge(const order *o) {
    (void)o;
    if (books.script.hung_charges-- > 0)
        return await call_service(HOUR, 0, &books.charged, 1);
    int result = books.script.busy_charges-- > 0 ? -EAGAIN : books.script.charge_result;
    return await call_service(WEFT_SEC(1), result, &books.charged, 1);
}

async int refund(const order *o) {
    (void)o;
    return await call_service(WEFT_SEC(1), 0, &books.charged, -1);
}

async int ship(const order *o) {
    (void)o;
    return await call_service(WEFT_SEC(1), books.script.ship_result, &books.shipped, 1);
}

static async void confirm(order *o) {
    if (await weft_sleep(HOUR) == 0 && !books.script.never_confirmed)
        weft_event_set(&o->confirmed);
}

static async void cancel_at(int64_t moment, weft_scope *scope) {
    if (await weft_sleep(moment) == 0)
        weft_scope_cancel(scope);
}

static async int run_order(int64_t cancel_moment) {
    order o = {.number = 1};
    weft_scope scope = {0};
    WEFT_GROUP(outside);
    weft_spawn(&outside, confirm(&o));
    weft_spawn(&outside, cancel_at(cancel_moment, &scope));
    weft_scope_begin(&scope);
    defer weft_scope_end(&scope);
    return await fulfil(&o);
}

/* Either all three steps stand, or none does. */
static int run_and_check_books(script s, int64_t cancel_moment, uint64_t seed) {
    books = (__typeof__(books)){.script = s};
    weft_loop_options options = {.virtual_clock = true, .seed = seed};
    int result = weft_run_with(&options, run_order(cancel_moment));
    assert_int_equal(books.reserved, result == 0);
    assert_int_equal(books.charged, result == 0);
    assert_int_equal(books.shipped, result == 0);
    return result;
}

static void each_failure_undoes_the_earlier_steps(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++)
        assert_int_equal(run_and_check_books(scripts[i], WEFT_FOREVER, 0), scripts[i].expected);
}

static void charges_back_off_and_confirmation_gets_a_day(void **state) {
    (void)state;
    run_and_check_books((script){.busy_charges = 3, .never_confirmed = true}, WEFT_FOREVER, 0);
    static const int starts[] = {0, 1, 3, 6, 11, 12 + 24 * 60 * 60, 13 + 24 * 60 * 60};
    assert_int_equal(books.moment_count, 2 * sizeof starts / sizeof *starts);
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        assert_int_equal(books.moments[2 * i], WEFT_SEC(starts[i]));
}

/* In the middle of each await, and at the very moment when it ends, in several orders. */
static void a_cancel_at_any_await_undoes_the_earlier_steps(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        run_and_check_books(scripts[i], WEFT_FOREVER, 0);
        __typeof__(books) undisturbed = books;
        int cancelled = 0;
        for (size_t m = 1; m < undisturbed.moment_count; m++) {
            int64_t end = undisturbed.moments[m];
            int64_t middle = (undisturbed.moments[m - 1] + end) / 2;
            for (uint64_t seed = 0; seed < SEEDS; seed++) {
                cancelled += run_and_check_books(scripts[i], middle, seed) == -ECANCELED;
                run_and_check_books(scripts[i], end, seed);
            }
        }
        assert_true(cancelled >= SEEDS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_undoes_the_earlier_steps),
        cmocka_unit_test(charges_back_off_and_confirmation_gets_a_day),
        cmocka_unit_test(a_cancel_at_any_await_undoes_the_earlier_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
