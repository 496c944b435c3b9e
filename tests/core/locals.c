/* Task-local values. */
#include "support/child.h"
#include "support/test.h"

#include "core/binding.h"

static weft_local request;
static weft_local user;

static void note_request(void) {
    const char *value = weft_local_get(&request);
    note(value ? value : "none");
}

static async void note_request_now(void) {
    note_request();
}

static async int note_after(int64_t duration) {
    int error = await weft_sleep(duration);
    note_request();
    return error;
}

static async int handle(const char *id, int64_t duration) {
    WEFT_BIND(&request, id);
    return await note_after(duration);
}

static void nothing_is_bound_outside_a_task(void) {
    assert_int_equal(weft_run(handle("a", 1)), 0);
    assert_null(weft_local_get(&request));
}

static async void inner_value_hides_the_outer_to_the_end_of_its_block(void) {
    note_request();
    WEFT_BIND(&request, "outer");
    WEFT_BIND(&user, "ann");
    await handle("inner", 1);
    note_request();
    await handle(NULL, 1);
    assert_string_equal(weft_local_get(&user), "ann");
    assert_trace("none inner outer none");
}

static async void keep(const int *own) {
    WEFT_BIND(&request, own);
    for (int i = 0; i < 3; i++) {
        await weft_sleep(*own % 7);
        assert_ptr_equal(weft_local_get(&request), own);
    }
}

static async void each_task_of_a_crowd_keeps_its_own(void) {
    static int ids[5000];
    WEFT_GROUP(crowd);
    for (int i = 0; i < 5000; i++) {
        ids[i] = i;
        weft_spawn(&crowd, keep(&ids[i]));
    }
    await weft_join(&crowd);
}

static async void task_gets_the_values_of_its_group_and_not_of_its_spawner(void) {
    WEFT_BIND(&request, "group");
    WEFT_GROUP(older);
    WEFT_BIND(&request, "spawner");
    weft_spawn(&older, note_after(1));
    await weft_spawn_now(&older, note_request_now());
    await weft_spawn_now(&older, handle("own", 2));
    note_request();
    await weft_join(&older);
    assert_trace("group spawner group own");
}

static async void values_reach_through_races_and_timeouts(void) {
    WEFT_BIND(&request, "outer");
    await weft_race(NULL, handle("winner", 1), weft_timeout(5, note_after(9)), handle("loser", 9));
    assert_int_equal(await weft_timeout(1, handle("late", 9)), -ETIMEDOUT);
    note_request();
    assert_trace("winner outer loser late outer");
}

static async void clean_up(void) {
    defer await note_after(1);
    WEFT_BIND(&request, "bound");
    defer await note_after(1);
    await weft_sleep(9);
}

static async void defers_of_a_cancelled_task_see_what_was_bound_before_them(void) {
    assert_int_equal(await weft_timeout(1, clean_up()), -ETIMEDOUT);
    assert_trace("bound none");
}

static async int emit_bound(void) {
    note_request();
    WEFT_BIND(&request, "emitter");
    for (int i = 0; i < 3 && await weft_emit(&i) == 0; i++)
        note_request();
    return 0;
}

static async void generators_and_owned_groups_stand_apart(void) {
    WEFT_BIND(&request, "consumer");
    weft_group *owned = weft_group_new();
    defer await weft_group_free(owned);
    weft_spawn(owned, note_after(1));
    assert_int_equal(await weft_join(owned), 0);
    weft_generator *numbers = weft_generator_new(sizeof(int), emit_bound());
    defer await weft_generator_free(numbers);
    for (int number; await weft_generator_next(numbers, &number) == 0;)
        note_request();
    assert_trace("none none consumer emitter consumer emitter consumer emitter");
}

static async int join_bound(weft_group *own) {
    WEFT_BIND(&request, "member");
    return await weft_join(own);
}

static async void join_of_the_own_group_is_refused_under_a_binding(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, join_bound(&group));
    assert_int_equal(await weft_join(&group), -EDEADLK);
}

static async void descend(int depth) {
    WEFT_SCOPE(plain);
    WEFT_BIND(&request, &depth);
    if (depth > 0) {
        await descend(depth - 1);
    } else {
        assert_string_equal(weft_local_get(&user), "ann");
        assert_ptr_equal(weft__binding_of(weft__running()->scope)->outer->key, &user);
    }
    assert_ptr_equal(weft_local_get(&request), &depth);
}

static async void lookup_skips_plain_scopes_and_hidden_values(void) {
    WEFT_BIND(&user, "ann");
    await descend(10000);
}

static void note_as(const char *id) {
    WEFT_BIND(&request, id);
    note_request();
}

static async void plain_function_can_bind(void) {
    note_as("plain");
    await note_after(1);
    assert_trace("plain none");
}

WEFT_FRAME(void, by_hand) {
    weft_binding used;
    weft_binding unused;
};

static async void by_hand(void) {
    WEFT_START(by_hand);
}

WEFT_BEGIN(by_hand, f)
    weft_binding_begin(&f->used, &request, "macro");
    WEFT_AWAIT(note_after(1));
    WEFT_CLEANUP
    weft_binding_end(&f->unused);
    weft_binding_end(&f->used);
    weft_binding_end(&f->used);
    note_request();
WEFT_END

static async void macro_form_ends_a_binding_in_its_cleanup(void) {
    await by_hand();
    assert_trace("macro none");
}

static void bind_outside_a_task(void) {
    note_as("nobody");
}

static async void forget_to_end(void) {
    weft_binding binding;
    weft_binding_begin(&binding, &request, "left");
    await weft_yield();
}

static async void call_the_forgetful(void) {
    await forget_to_end();
    note_request();
}

static void leave_a_binding_open(void) {
    weft_run(call_the_forgetful());
}

static void misuse_stops_the_program(void) {
    assert_stops(bind_outside_a_task, "weft_binding_begin: was called outside a task");
    assert_stops(leave_a_binding_open,
                 "forget_to_end: returned without ending a scope or group in its frame");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PLAIN_TEST(nothing_is_bound_outside_a_task),
        ASYNC_TEST(inner_value_hides_the_outer_to_the_end_of_its_block),
        ASYNC_TEST(each_task_of_a_crowd_keeps_its_own),
        ASYNC_TEST(task_gets_the_values_of_its_group_and_not_of_its_spawner),
        ASYNC_TEST(values_reach_through_races_and_timeouts),
        ASYNC_TEST(defers_of_a_cancelled_task_see_what_was_bound_before_them),
        ASYNC_TEST(generators_and_owned_groups_stand_apart),
        ASYNC_TEST(join_of_the_own_group_is_refused_under_a_binding),
        ASYNC_TEST(lookup_skips_plain_scopes_and_hidden_values),
        ASYNC_TEST(plain_function_can_bind),
        ASYNC_TEST(macro_form_ends_a_binding_in_its_cleanup),
        PLAIN_TEST(misuse_stops_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
