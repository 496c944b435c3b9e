/* An async function keeps its C signature: results of any type, any alignment, pointers to it. */
#include "support/child.h"
#include "support/test.h"

static async int add(int a, int b) {
    note("add");
    return a + b;
}

static async int multiply_later(int a, int b) {
    await weft_yield();
    return a * b;
}

static async void bystander(void) {
    note("bystander");
}

static async void call_that_does_not_suspend_lets_no_other_task_run(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, bystander());
    assert_int_equal(await add(1, 2), 3);
    assert_trace("add");
}

typedef async int operation(int a, int b);

static async void calls_go_through_function_pointers(void) {
    operation *operations[] = {add, multiply_later};
    assert_int_equal(await operations[0](3, 4), 7);
    assert_int_equal(await operations[1](3, 4), 12);
    assert_int_equal(await weft_timeout(WEFT_SEC(1), operations[1](5, 6)), 30);
}

typedef struct record {
    char name[20];
    long numbers[40];
} record;

typedef struct wide {
    _Alignas(256) int value;
} wide;

/* Two levels, so that the value also passes from one resumed frame to the next. */
#define DEFINE_ECHO(name, type)                                                                    \
    static async type name(type value, int depth) {                                                \
        if (depth > 0)                                                                             \
            return await name(value, depth - 1);                                                   \
        await weft_yield();                                                                        \
        return value;                                                                              \
    }

DEFINE_ECHO(echo_char, char)
DEFINE_ECHO(echo_float, float)
DEFINE_ECHO(echo_double, double)
DEFINE_ECHO(echo_long_double, long double)
DEFINE_ECHO(echo_text, const char *)
DEFINE_ECHO(echo_record, record)
DEFINE_ECHO(echo_wide, wide)

static async void scalar_results_survive_a_suspension(void) {
    assert_int_equal(await echo_char('x', 2), 'x');
    assert_true(await echo_float(1.5F, 2) == 1.5F);
    assert_true(await echo_double(0.1, 2) == 0.1);
    assert_true(await echo_long_double(0.1L, 2) == 0.1L);
    assert_string_equal(await echo_text("text", 2), "text");
}

static async void struct_results_survive_a_suspension(void) {
    record sent = {.name = "first and last", .numbers = {[0] = 1, [39] = -40}};
    record received = await echo_record(sent, 2);
    assert_string_equal(received.name, sent.name);
    assert_memory_equal(received.numbers, sent.numbers, sizeof sent.numbers);
}

static async void over_aligned_results_survive_a_suspension(void) {
    wide sent = {77};
    wide received = await echo_wide(sent, 2);
    assert_int_equal(received.value, 77);
}

/* The compiler would fold a check of an alignment that it believes in. */
static uintptr_t address_of(void *object) {
    void *volatile hidden = object;
    return (uintptr_t)hidden;
}

#define DEFINE_ALIGNED(alignment)                                                                  \
    static async void aligned_##alignment(void) {                                                  \
        _Alignas(alignment) char local = 'x';                                                      \
        uintptr_t before = address_of(&local);                                                     \
        await weft_yield();                                                                        \
        assert_int_equal(before % (alignment), 0);                                                 \
        assert_int_equal(address_of(&local), before);                                              \
        assert_int_equal(local, 'x');                                                              \
    }

DEFINE_ALIGNED(16)
DEFINE_ALIGNED(32)
DEFINE_ALIGNED(64)
DEFINE_ALIGNED(128)
DEFINE_ALIGNED(512)
DEFINE_ALIGNED(4096)

typedef async void check(void);

static async void frames_honour_any_alignment_and_never_move(void) {
    check *checks[] = {aligned_16, aligned_32, aligned_64, aligned_128, aligned_512, aligned_4096};
    WEFT_GROUP(group);
    for (size_t i = 0; i < sizeof checks / sizeof checks[0]; i++) {
        for (int copy = 0; copy < 8; copy++)
            weft_spawn(&group, checks[i]());
        await checks[i]();
    }
    assert_int_equal(await weft_join(&group), 0);
}

static async void hides_a_call(void) {
    int (*disguised)(int, int) = (int (*)(int, int))multiply_later;
    disguised(1, 2);
}

static void run_hidden_call(void) {
    weft_run(hides_a_call());
}

static void suspension_that_weftc_cannot_see_stops_the_program(void) {
    assert_stops(run_hidden_call,
                 "multiply_later: suspended, but no await claimed it before hides_a_call");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(call_that_does_not_suspend_lets_no_other_task_run),
        ASYNC_TEST(calls_go_through_function_pointers),
        ASYNC_TEST(scalar_results_survive_a_suspension),
        ASYNC_TEST(struct_results_survive_a_suspension),
        ASYNC_TEST(over_aligned_results_survive_a_suspension),
        ASYNC_TEST(frames_honour_any_alignment_and_never_move),
        PLAIN_TEST(suspension_that_weftc_cannot_see_stops_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
