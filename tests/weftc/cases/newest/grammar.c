/* The part of C23 that needs libclang 19, and the choice by a type that the next standard adds. */
#include "../case.h"

#include <stdarg.h>
#include <stddef.h>

constexpr int outer = 2;

static async void constants(int choice) {
    constexpr int size = 8 * outer;
    static constexpr auto twice = 2 * size;
    register constexpr double half = 0.5;
    struct range {
        int low, high;
    };
    constexpr struct range range = {1, size};
    constexpr char word[] = "four";
    char text[size];
    long table[twice + sizeof word] = {[size] = 9};
    enum { NEXT = size + 1 } next = NEXT;
    struct {
        unsigned bits : size / 4;
    } field = {15};
    alignas(size) char aligned = 0;
    auto address = &size;
    await later_pointer(text);
    await later_pointer(table);
    await later_pointer(&next);
    await later_pointer(&field);
    EXPECT((size_t)await later_pointer(&aligned) % size, 0);
    EXPECT(sizeof text + sizeof table / sizeof(long), 16 + 37);
    EXPECT(table[size] + next + field.bits + *address + range.high * half, 9 + 17 + 15 + 16 + 8);
    EXPECT(_Generic(address, const int *: 1, default: 0), 1);
    switch (await later(choice)) {
    case size:
        constexpr int size = 3;
        char inner[size];
        await later_pointer(inner);
        mark('0' + sizeof inner);
    }
    for (constexpr int step = 2; choice > 12; choice -= step)
        await mark_later('s');
    EXPECT_TRAIL("3ss");
}

static async nullptr_t null(nullptr_t given) {
    nullptr_t kept = given;
    int zero = {};
    await later(zero);
    return kept;
}

static async void bit_precise() {
    auto small = 3wb;
    _BitInt(200) large = 1wb;
    large <<= 150uwb;
    await later(0);
    EXPECT(small + (large >> 150), 4);
}

static async void choices() {
    constexpr int level = 1;
    long list[1];
    __builtin_prefetch(await later_pointer(list), level, level);
    EXPECT(_Generic(int, int: await later(1), default: await mark_later('x')), 1);
    EXPECT(_Generic(typeof(list[0]), int: await mark_later('x'), default: await later(2)), 2);
    EXPECT_TRAIL("");
}

static int first_of(...) {
    va_list arguments;
    va_start(arguments);
    defer va_end(arguments);
    return va_arg(arguments, int);
}

static async void attributes(int count) {
    [[deprecated, maybe_unused]] int old = 0;
    await later(0);
    [[maybe_unused]] unused_label:
    int zeros[count] = {};
    EXPECT(zeros[count - 1], 0);
}

async int main() {
    await constants(16);
    EXPECT(await null(nullptr) == nullptr, true);
    await bit_precise();
    await choices();
    EXPECT(first_of(4), 4);
    await attributes(3);
    return done();
}
