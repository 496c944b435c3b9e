/* flags: -std=gnu2x */
/* Attributes in both syntaxes, pragmas, and names outside ASCII. */
#include "case.h"

static void release(int *value) {
    mark(*value);
}

static void other(int *value) {
    mark(*value + 1);
}

[[gnu::noinline]] [[__gnu__::__cold__]] static async void scoped(void) {
    [[gnu::cleanup(release), maybe_unused]] int first = 'a';
    int second [[gnu::unused, __gnu__::__cleanup__(release)]] = (int)await later('b');
    [[gnu::aligned(64)]] char aligned[3] = "xy";
    struct [[gnu::packed]] tight {
        char c;
        int i;
    } tight = {1, 2};
    typedef int pair [[gnu::vector_size(8)]];
    pair both = {3, 4};
    int gnu = 5;
    [[gnu::unused]] int unused = gnu;
    await later_pointer(&gnu);
    await later_pointer(&tight);
    EXPECT((size_t)await later_pointer(aligned) % 64, 0);
    EXPECT(sizeof tight + both[1] + gnu, 1 + sizeof(int) + 4 + 5);
    mark('-');
}

static async long after_names(long number [[maybe_unused]], const char word [[maybe_unused]][]) {
    char text [[maybe_unused]][] = "four";
    int list [[maybe_unused]][] = {1, 2, 3};
    await later_pointer(text);
    await later_pointer(list);
    return number + word[1] + sizeof text + sizeof list / sizeof list[0];
}

static async void hidden_by_variable(void) {
    int value __attribute__((cleanup(release))) = 'a';
    await later(0);
    void (*release)(int *) = other;
    int again [[gnu::cleanup(other), gnu::unused]] = 'c';
    await later(0);
    release(&value);
}

static async void hidden_by_others(void) {
    {
        int value __attribute__((cleanup(release), unused)) = 'a';
        await later(0);
        enum { release = 'x' };
        mark(release);
    }
    int value __attribute__((cleanup(release), unused)) = 'b';
    typedef char release;
    await later(sizeof(release));
}

static int take(const long *pointer) {
    return pointer != NULL;
}

/* The conversion is an error from gcc 14 and clang 22 on, which `-w` does not hide. */
static async int silenced(const char *bytes) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
    defer mark('0' + take(bytes));
    await later(0);
    int taken = take(bytes);
#pragma GCC diagnostic pop
#pragma GCC diagnostic ignored "-Wint-conversion"
    return taken;
}

static long still_silenced(const char *pointer) {
    return pointer;
}

static async double hinted(double x) {
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif
    defer mark('h');
    double sum = (double)await later(0);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        sum += x * (double)await later(2);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        sum += x;
    return sum;
}

static async int größer(int größe, int \u5927, int \U00010437) {
    struct {
        int é;
    } café = {.é = gr\u00f6\U000000dfe};
    enum { fünf = 5 };
    await later_pointer(&café);
    goto später;
später:
    return café.é + \U00005927 + \U00010437 + fünf;
}

async int main(void) {
    await scoped();
    EXPECT_TRAIL("-ba");
    EXPECT(await after_names(100, "\1\2"), 100 + 2 + 5 + 3);
    await hidden_by_variable();
    EXPECT_TRAIL("bda");
    await hidden_by_others();
    EXPECT_TRAIL("xab");
    EXPECT(await silenced("") + still_silenced(NULL), 1);
    EXPECT(await hinted(1.5), 9);
    EXPECT_TRAIL("1h");
    EXPECT(await größer(1, 20, 300), 326);
    return done();
}
