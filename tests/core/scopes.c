/* Scopes, deadlines and shields: what a cancel reaches, when, and who gets the blame. */
#include "support/test.h"

static async int hang(const char *name) {
    weft_event never = {0};
    return note_result(name, await weft_event_wait(&never));
}

static async void cancel_after(int64_t duration, weft_scope *scope) {
    await weft_sleep(duration);
    weft_scope_cancel(scope);
}

static async void cancel_is_for_good_and_ends_with_the_block(void) {
    {
        WEFT_SCOPE(scope);
        assert_false(weft_cancelled());
        assert_false(weft_scope_cancelled(&scope));
        weft_scope_cancel(&scope);
        assert_true(weft_cancelled());
        assert_true(weft_scope_cancelled(&scope));
        assert_false(weft_scope_expired(&scope));
        assert_int_equal(await weft_yield(), -ECANCELED);
        assert_int_equal(await weft_sleep(1), -ECANCELED);
    }
    assert_false(weft_cancelled());
    assert_int_equal(await weft_yield(), 0);
}

static async int hang_in_a_scope(weft_scope **out) {
    WEFT_SCOPE(scope);
    *out = &scope;
    WEFT_GROUP(group);
    weft_spawn(&group, hang("child"));
    await hang("body");
    int error = await weft_join(&group);
    *out = NULL;
    return error;
}

static void plain_code_cancels_a_scope_and_the_groups_in_it(void) {
    weft_scope *scope = NULL;
    weft_loop *loop = weft_loop_new(NULL);
    weft_loop_spawn(loop, hang_in_a_scope(&scope));
    weft_loop_spawn(loop, hang("bystander"));
    weft_loop_run_ready(loop);
    weft_scope_cancel(scope);
    assert_false(weft_cancelled());
    assert_trace("");
    weft_loop_run_ready(loop);
    assert_trace("body:cancelled child:cancelled");
    weft_loop_free(loop);
}

static async void task_cancels_the_scope_round_its_group(void) {
    WEFT_SCOPE(scope);
    WEFT_GROUP(group);
    weft_spawn(&group, cancel_after(5, &scope));
    assert_int_equal(await hang("body"), -ECANCELED);
    assert_int_equal(elapsed(), 5);
}

static async void scope_spares_a_group_declared_before_it(void) {
    WEFT_GROUP(group);
    {
        WEFT_DEADLINE(deadline, 1);
        weft_spawn(&group, weft_sleep(9));
        await hang("body");
    }
    assert_int_equal(await weft_join(&group), 0);
    assert_int_equal(elapsed(), 9);
}

static async void deadline_covers_all_the_awaits_of_its_block(void) {
    WEFT_DEADLINE(deadline, 10);
    int naps = 0;
    while (naps < 9 && await weft_sleep(3) == 0)
        naps++;
    assert_int_equal(naps, 3);
    assert_int_equal(elapsed(), 10);
    assert_true(weft_scope_expired(&deadline));
    assert_true(weft_scope_cancelled(&deadline));
}

static async void each_scope_reports_its_own_cause(void) {
    WEFT_DEADLINE(outer, 2);
    {
        WEFT_DEADLINE(early, 1);
        await hang("first");
        assert_true(weft_scope_expired(&early));
        assert_false(weft_scope_cancelled(&outer));
    }
    {
        WEFT_DEADLINE(late, 9);
        await hang("second");
        assert_true(weft_scope_cancelled(&late));
        assert_false(weft_scope_expired(&late));
    }
    assert_true(weft_scope_expired(&outer));
    assert_int_equal(elapsed(), 2);
}

static async void leaving_a_scope_clears_nothing_above_it(void) {
    WEFT_SCOPE(outer);
    {
        WEFT_SCOPE(inner);
        weft_scope_cancel(&inner);
        weft_scope_cancel(&outer);
    }
    assert_int_equal(await weft_yield(), -ECANCELED);
    WEFT_DEADLINE(later, 9);
    assert_true(weft_scope_cancelled(&later));
}

static async void reset_makes_an_idle_timeout(void) {
    WEFT_DEADLINE(idle, 10);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(await weft_sleep(9), 0);
        weft_deadline_reset(&idle, 10);
    }
    await hang("idle");
    assert_int_equal(elapsed(), 5 * 9 + 10);
}

static async void reset_can_shorten_lift_or_give_a_deadline(void) {
    WEFT_SCOPE(scope);
    weft_deadline_reset(&scope, 1);
    weft_deadline_reset(&scope, WEFT_FOREVER);
    assert_int_equal(await weft_sleep(100), 0);
    weft_deadline_reset(&scope, 5);
    assert_int_equal(await weft_sleep(100), -ECANCELED);
    assert_int_equal(elapsed(), 105);
    assert_true(weft_scope_expired(&scope));
}

static async void reset_comes_too_late_for_a_cancelled_scope(void) {
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    weft_deadline_reset(&scope, 1);
    assert_true(weft_cancelled());
    WEFT_SHIELD(shield, WEFT_FOREVER);
    assert_int_equal(await weft_sleep(9), 0);
    assert_false(weft_scope_expired(&scope));
}

static async void zeroed_and_ended_scopes_are_left_alone(void) {
    weft_scope scope = {0};
    for (int round = 0; round < 2; round++) {
        if (round > 0)
            weft_scope_cancel(&scope);
        weft_deadline_reset(&scope, 1);
        weft_scope_end(&scope);
        assert_int_equal(await weft_sleep(9), 0);
        assert_false(weft_scope_cancelled(&scope));
        assert_false(weft_scope_expired(&scope));
        weft_deadline_begin(&scope, 1);
        weft_scope_end(&scope);
    }
}

static async void outcome_holds_after_the_end_until_the_next_begin(void) {
    weft_scope scope = {0};
    weft_deadline_begin(&scope, 1);
    await hang("body");
    weft_scope_end(&scope);
    assert_true(weft_scope_expired(&scope));
    assert_true(weft_scope_cancelled(&scope));
    weft_scope_begin(&scope);
    assert_false(weft_scope_expired(&scope));
    assert_false(weft_scope_cancelled(&scope));
    weft_scope_end(&scope);
}

static async int leave_by_every_route(void) {
    for (int turn = 0;; turn++) {
        WEFT_DEADLINE(deadline, 1);
        if (turn == 0)
            continue;
        break;
    }
    {
        WEFT_DEADLINE(deadline, 1);
        goto out;
    }
out:;
    WEFT_DEADLINE(deadline, 1);
    return 0;
}

static async void every_route_out_of_a_block_ends_its_deadline(void) {
    await leave_by_every_route();
    assert_int_equal(await weft_sleep(9), 0);
}

static async void shield_has_no_limit_without_a_cancel(void) {
    WEFT_SHIELD(shield, 1);
    assert_int_equal(await weft_sleep(100), 0);
    assert_false(weft_scope_expired(&shield));
}

static async void grace_starts_at_the_cancel(void) {
    WEFT_DEADLINE(deadline, 10);
    WEFT_SHIELD(shield, 5);
    assert_int_equal(await weft_sleep(12), 0);
    assert_false(weft_cancelled());
    assert_int_equal(await hang("body"), -ECANCELED);
    assert_int_equal(elapsed(), 15);
    assert_true(weft_scope_expired(&shield));
}

static async void grace_starts_at_the_shield_if_the_cancel_came_first(void) {
    WEFT_SCOPE(scope);
    weft_scope_cancel(&scope);
    spend_time(100);
    WEFT_SHIELD(shield, 5);
    await hang("body");
    assert_int_equal(elapsed(), 105);
}

static async void shield_without_grace_holds_nothing_off(void) {
    WEFT_SCOPE(scope);
    WEFT_SHIELD(before, 0);
    weft_scope_cancel(&scope);
    assert_true(weft_cancelled());
    WEFT_SHIELD(after, -1);
    assert_true(weft_cancelled());
    assert_true(weft_scope_expired(&before));
    assert_true(weft_scope_expired(&after));
}

static async void cancel_is_back_after_an_endless_shield(void) {
    WEFT_DEADLINE(deadline, 1);
    {
        WEFT_SHIELD(shield, WEFT_FOREVER);
        WEFT_GROUP(group);
        weft_spawn(&group, weft_sleep(WEFT_SEC(3600)));
        assert_int_equal(await weft_join(&group), 0);
    }
    assert_int_equal(await weft_yield(), -ECANCELED);
}

static async void shield_keeps_out_only_cancels_from_outside(void) {
    WEFT_SHIELD(shield, WEFT_FOREVER);
    assert_int_equal(await weft_timeout(1, hang("timed")), -ETIMEDOUT);
    weft_scope_cancel(&shield);
    assert_int_equal(await weft_yield(), -ECANCELED);
    assert_false(weft_scope_expired(&shield));
}

static async void graces_of_nested_shields_add_up(void) {
    WEFT_DEADLINE(deadline, 1);
    WEFT_SHIELD(outer, 10);
    WEFT_SHIELD(inner, 100);
    await hang("body");
    assert_int_equal(elapsed(), 111);
}

static async void shield_in_a_defer_outlasts_the_cleanup_grace(void) {
    {
        WEFT_SCOPE(scope);
        weft_scope_cancel(&scope);
        defer {
            WEFT_SHIELD(shield, WEFT_SEC(60));
            await hang("rollback");
        }
    }
    assert_int_equal(elapsed(), WEFT_SEC(5 + 60));
}

static async void each_expired_deadline_brings_a_fresh_cleanup_grace(void) {
    for (int round = 0; round < 2; round++) {
        WEFT_DEADLINE(deadline, WEFT_SEC(1));
        defer await hang("rollback");
        await hang("body");
    }
    assert_int_equal(elapsed(), 2 * WEFT_SEC(1 + 5));
}

static async int sleep_in(weft_scope *scope) {
    weft_deadline_begin(scope, 99);
    defer weft_scope_end(scope);
    return await weft_sleep(9);
}

static async void cancel_before_the_task_starts_counts_once(void) {
    weft_scope scope = {0};
    WEFT_GROUP(group);
    weft_spawn(&group, sleep_in(&scope));
    weft_scope_cancel(&scope);
    assert_int_equal(await weft_join(&group), -ECANCELED);
    assert_int_equal(await sleep_in(&scope), 0);
}

static async void deadline_that_passes_after_a_cancel_has_not_expired(void) {
    WEFT_DEADLINE(limit, 2);
    weft_scope_cancel(&limit);
    {
        WEFT_SHIELD(shield, WEFT_FOREVER);
        await weft_sleep(3);
    }
    assert_false(weft_scope_expired(&limit));
}

static async void sleep_that_ties_with_its_timeout_succeeds(void) {
    assert_int_equal(await weft_timeout(5, weft_sleep(5)), 0);
}

static async void hang_then_hang_in_cleanup(void) {
    defer await weft_sleep(WEFT_SEC(60));
    await weft_sleep(WEFT_SEC(60));
}

static async void attempt_then_roll_back(void) {
    defer note_result("rollback", await weft_sleep(WEFT_SEC(4)));
    await weft_timeout(WEFT_SEC(1), hang_then_hang_in_cleanup());
}

static async void outer_cancel_does_not_inherit_a_spent_grace(void) {
    await weft_timeout(WEFT_MS(5900), attempt_then_roll_back());
    assert_trace("rollback:ok");
}

static async void work_behind_a_shield_then_roll_back(void) {
    defer note_result("rollback", await weft_sleep(WEFT_SEC(4)));
    await weft_sleep(WEFT_SEC(60));
    { WEFT_GROUP(empty); }
    WEFT_SHIELD(shield, WEFT_FOREVER);
    await weft_sleep(WEFT_SEC(6));
}

static async void grace_runs_only_in_defers(void) {
    await weft_timeout(1, work_behind_a_shield_then_roll_back());
    assert_trace("rollback:ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(cancel_is_for_good_and_ends_with_the_block),
        PLAIN_TEST(plain_code_cancels_a_scope_and_the_groups_in_it),
        ASYNC_TEST(task_cancels_the_scope_round_its_group),
        ASYNC_TEST(scope_spares_a_group_declared_before_it),
        ASYNC_TEST(deadline_covers_all_the_awaits_of_its_block),
        ASYNC_TEST(each_scope_reports_its_own_cause),
        ASYNC_TEST(leaving_a_scope_clears_nothing_above_it),
        ASYNC_TEST(reset_makes_an_idle_timeout),
        ASYNC_TEST(reset_can_shorten_lift_or_give_a_deadline),
        ASYNC_TEST(reset_comes_too_late_for_a_cancelled_scope),
        ASYNC_TEST(zeroed_and_ended_scopes_are_left_alone),
        ASYNC_TEST(outcome_holds_after_the_end_until_the_next_begin),
        ASYNC_TEST(every_route_out_of_a_block_ends_its_deadline),
        ASYNC_TEST(shield_has_no_limit_without_a_cancel),
        ASYNC_TEST(grace_starts_at_the_cancel),
        ASYNC_TEST(grace_starts_at_the_shield_if_the_cancel_came_first),
        ASYNC_TEST(shield_without_grace_holds_nothing_off),
        ASYNC_TEST(cancel_is_back_after_an_endless_shield),
        ASYNC_TEST(shield_keeps_out_only_cancels_from_outside),
        ASYNC_TEST(graces_of_nested_shields_add_up),
        ASYNC_TEST(shield_in_a_defer_outlasts_the_cleanup_grace),
        ASYNC_TEST(each_expired_deadline_brings_a_fresh_cleanup_grace),
        ASYNC_TEST(cancel_before_the_task_starts_counts_once),
        ASYNC_TEST(deadline_that_passes_after_a_cancel_has_not_expired),
        ASYNC_TEST(sleep_that_ties_with_its_timeout_succeeds),
        ASYNC_TEST(outer_cancel_does_not_inherit_a_spent_grace),
        ASYNC_TEST(grace_runs_only_in_defers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
