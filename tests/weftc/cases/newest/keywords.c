/* The part of C23 that every libclang can read, with stand-ins. */
#include "../case.h"

#include <limits.h>
#include <stdckdint.h>
#include <stddef.h>

#define SUM(first, ...) (first __VA_OPT__(+) __VA_ARGS__)

static thread_local int calls;

static async bool words(bool flag) {
    bool yes = true, no = false;
    int *nothing = nullptr;
    alignas(32) char aligned[2];
    static thread_local int count;
    static_assert(alignof(char) == 1);
    static_assert(sizeof aligned == 2, "it keeps its size");
    const int fixed = 3;
    typeof(fixed) same = (int)await later(4);
    typeof_unqual(fixed) unqualified = 5;
    auto inferred = await later(6);
    auto pointer = aligned;
    calls += ++count;
    EXPECT((size_t)await later_pointer(pointer) % 32, 0);
    EXPECT(await later_pointer(nullptr) == nothing, true);
    EXPECT(fixed + same + unqualified + inferred, 18);
    EXPECT(_Generic(&unqualified, int *: 1, default: 0), 1);
    return flag && yes && !no;
}

enum small : unsigned char { ONE = 1 };

static async enum small enumerations() {
    enum wide : long long { FAR = 1LL << 40 } wide = FAR;
    enum : short { NEAR = 2 } near = NEAR;
    await later_pointer(&wide);
    await later_pointer(&near);
    EXPECT(wide >> 40, 1);
    EXPECT(sizeof near, sizeof(short));
    return ONE;
}

static async void literals() {
    int binary = 0b1010'1010;
    double separated = 1'000.5;
    unsigned char letter = u8'a';
    unsigned char text[] = u8"é";
    struct {
        int a, b;
    } empty = {};
    int zeros[3] = {};
    await later_pointer(text);
    await later_pointer(zeros);
    EXPECT(binary + 2 * separated + letter, 170 + 2001 + 'a');
    EXPECT(sizeof text + empty.b + zeros[2], 3);
    EXPECT(SUM(await later(1)) + SUM(1, await later(2)), 4);
}

static async _BitInt(7) narrow(_BitInt(7) value) {
    unsigned _BitInt(100) wide = 1;
    wide <<= 90;
    await later(0);
    EXPECT(wide >> 90, 1);
    return value;
}

static async void library() {
    int sum;
    EXPECT(ckd_add(&sum, INT_MAX, (int)await later(1)), true);
    EXPECT(ckd_mul(&sum, await later(6), await later(7)) + sum, 42);
    if (await later(0))
        unreachable();
#ifdef NOT_DEFINED
#elifndef NOT_DEFINED
    mark('e');
#endif
    EXPECT_TRAIL("e");
}

static const unsigned char outside[] = {
#embed "keywords.c"
};

static async void embedded() {
    typeof(outside) copy = {};
    unsigned char inside[] = {
#embed "keywords.c" limit(100) suffix(, 0)
    };
    int wide[] = {(int)await later(7),
#embed "keywords.c" limit(200)
    };
    struct {
        char head[70];
        int after;
    } record = {{
#embed "keywords.c" limit(70)
                },
                __LINE__};
    int line = __LINE__;
    await later_pointer((void *)copy);
    await later_pointer(inside);
    await later_pointer(wide);
    EXPECT(sizeof copy, sizeof outside);
    EXPECT(sizeof inside, 101);
    EXPECT(memcmp(inside, outside, 100) + memcmp(record.head, "/* The part", 11), 0);
    EXPECT(sizeof wide / sizeof wide[0], 201);
    EXPECT(wide[0] + wide[150], 7 + outside[149]);
    EXPECT(record.after + 1, line);
}

#define PAIR(type)                                                                                 \
    struct pair_of_##type {                                                                        \
        type first, second;                                                                        \
    }

PAIR(int);
PAIR(int);

static async int add(PAIR(int) pair) {
    return pair.first + (int)await later(pair.second);
}

static async void repeated_tags() {
    int first = 1;
    PAIR(int);
    PAIR(int) ints = {first, 2};
    PAIR(long) longs = {3, 4};
    await later_pointer(&first);
    EXPECT(await add(ints), 3);
    {
        PAIR(long) copy = longs;
        await later_pointer(&copy);
        EXPECT(_Generic(copy, typeof(longs): copy.second, default: 0), 4);
    }
    {
        struct pair_of_int {
            char other;
        } different = {5};
        await later_pointer(&different);
        EXPECT(sizeof different, 1);
    }
}

async int main() {
    EXPECT(await words(true) + calls, 2);
    EXPECT(await enumerations(), ONE);
    await literals();
    EXPECT(await narrow(-5), -5);
    await library();
    await embedded();
    await repeated_tags();
    return done();
}
