/* What a call keeps when it has no frame, or one that starts on the stack, or saves a value once.
 */
#include "case.h"

#include <limits.h>

typedef struct large {
    long values[9];
} large;

static async int minus_one(void) {
    await later(0);
    return -1;
}

static async unsigned all_ones(void) {
    return await minus_one();
}

static async long long signed_widened(void) {
    return await minus_one();
}

static async long long unsigned_widened(void) {
    return await all_ones();
}

static async unsigned char narrowed(void) {
    return await later(0x1ff);
}

static async _Bool tested(void) {
    return await later(0x100);
}

static async double floated(void) {
    return await later(3);
}

static async float shortened(void) {
    return await floated();
}

static async long cast_on_the_way(void) {
    return (signed char)await later(0x1ff);
}

static async void tail_awaits_convert_their_results(void) {
    EXPECT(await all_ones() == UINT_MAX, 1);
    EXPECT(await signed_widened() == -1, 1);
    EXPECT(await unsigned_widened() == UINT_MAX, 1);
    EXPECT(await narrowed(), 0xff);
    EXPECT(await tested(), 1);
    EXPECT(await shortened() * 2, 6);
    EXPECT(await cast_on_the_way(), -1);
}

static async int defers(int leaves_early) {
    if (leaves_early)
        return await mark_later('e');
    defer mark('d');
    return await mark_later('l');
}

static void mark_cleanup(const int *c) {
    mark(*c);
}

static async int cleans_up(void) {
    __attribute__((cleanup(mark_cleanup), unused)) int c = 'c';
    return await mark_later('l');
}

static async long reads_later(const long *value) {
    await later(0);
    return *value;
}

static async long lends_a_parameter(long value) {
    return await reads_later(&value);
}

static async long lends_a_literal(long value) {
    return await reads_later(&(long){value});
}

static async long awaits_twice(long value) {
    return await later(await later(value) + value);
}

static async void tail_awaits_leave_nothing_undone(void) {
    EXPECT(await defers(1), 'e');
    EXPECT(await defers(0), 'l');
    EXPECT(await cleans_up(), 'l');
    EXPECT_TRAIL("eldlc");
    EXPECT(await lends_a_parameter(5), 5);
    EXPECT(await lends_a_literal(6), 6);
    EXPECT(await awaits_twice(4), 8);
}

static async large descends(long depth, large carried, int suspends) {
    if (depth == 0) {
        if (suspends)
            await later(0);
        return carried;
    }
    carried.values[8]++;
    return await descends(depth - 1, carried, suspends);
}

static async void deep_tail_awaits_bring_back_a_large_result(void) {
    for (int suspends = 0; suspends < 2; suspends++) {
        large got = await descends(100000, (large){{7}}, suspends);
        EXPECT(got.values[0], 7);
        EXPECT(got.values[8], 100000);
    }
}

static async void values_set_once_are_set_at_each_declaration(void) {
    long sum = 0;
    for (long i = 1, step = 1; i <= 3; i += step) {
        long plain = i, awaited = await later(10 * i), chosen = i > 1 ? await later(100) : 0;
        const long constant = 1000 * i;
        await later(0);
        sum += plain + awaited + chosen + constant;
    }
    EXPECT(sum, 6266);
    for (long limit = 2; sum > limit;)
        sum = await later(limit);
    EXPECT(sum, 2);
again:;
    long seen = sum;
    if (await later(sum--) > 0)
        goto again;
    EXPECT(seen, 0);
}

typedef int lanes __attribute__((vector_size(8)));

static async void every_kind_of_store_is_saved(int parameter) {
    struct {
        int array[2];
        unsigned bits : 4;
    } indexed = {{0, 0}, 0}, reversed = indexed, field = indexed, pointed = indexed;
    int stepped = 0, wrapped = 0, selected = 0, chosen = 0, output = 0, inside = 0;
    _Complex double number = 0;
    lanes vector = {0, 0};
    await later(0);
    parameter--;
    indexed.array[1] = 1;
    1 [reversed.array] = 1;
    field.bits |= 1;
    *pointed.array = 1;
    ++stepped;
    (__extension__(wrapped)) = 1;
    _Generic(0, int : selected) = 1;
    __builtin_choose_expr(1, chosen, 0) = 1;
    __asm__("" : "=r"(output) : "0"(1));
    (void)({ inside = 1; });
    __imag__ number = 1;
    vector[1] = 1;
    await later(0);
    EXPECT(parameter, 1);
    EXPECT(indexed.array[1] + reversed.array[1] + field.bits + pointed.array[0], 4);
    EXPECT(stepped + wrapped + selected + chosen + output + inside, 6);
    EXPECT(__imag__ number + vector[1], 2);
}

static async int takes_a_row(const char row[mark('n') - 'n' + 2]) {
    await later(0);
    await later(0);
    return row[1];
}

static async void length_of_a_parameter_is_evaluated_once(void) {
    EXPECT(await takes_a_row("ab"), 'b');
    EXPECT_TRAIL("n");
}

#ifdef __SIZEOF_INT128__
static async __int128 widest(void) {
    return (__int128)await later(-3) * ((__int128)1 << 70);
}

static async __int128 widest_passed_on(void) {
    return await widest();
}
#endif

async int main(void) {
    await tail_awaits_convert_their_results();
    await tail_awaits_leave_nothing_undone();
    await deep_tail_awaits_bring_back_a_large_result();
    await values_set_once_are_set_at_each_declaration();
    await every_kind_of_store_is_saved(2);
    await length_of_a_parameter_is_evaluated_once();
#ifdef __SIZEOF_INT128__
    EXPECT(await widest_passed_on() >> 70, -3);
#endif
    return done();
}
