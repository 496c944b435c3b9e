/* The built-ins and types that gcc has and libclang lacks, and the rest of C23 that only gcc has. */
#define __STDC_WANT_IEC_60559_TYPES_EXT__
#define _GNU_SOURCE
#include "../case.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef float floats __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(16)));

static async void bits(unsigned value) {
    auto width = __builtin_stdc_bit_width(value);
    auto ceiling = __builtin_stdc_bit_ceil((unsigned char)await later(value));
    EXPECT(width + ceiling + sizeof ceiling, 3 + 8 + 1);
    EXPECT(__builtin_stdc_bit_floor(value) + __builtin_stdc_count_ones(value), 4 + 2);
    EXPECT(__builtin_stdc_leading_zeros(value) + __builtin_stdc_trailing_ones(value), 29 + 1);
    EXPECT(__builtin_stdc_has_single_bit(value), 0);
    EXPECT(__builtin_stdc_rotate_left(value, await later(1)), 10);
    EXPECT(__builtin_clzg(value, 0) + __builtin_popcountg(value) + __builtin_ffsg(4), 29 + 2 + 3);
    EXPECT(__builtin_parityg(value) + __builtin_clrsbg(0), 31);
    EXPECT(__builtin_bswap128(value) >> 120, 5);
    EXPECT(__builtin_rev_crc8_data8(0, 0, 7), 0);
    EXPECT(__builtin_add_overflow_p(value, await later(255), (unsigned char)0), 1);
    unsigned carry;
    EXPECT(__builtin_addc(value, -1U, (unsigned)await later(0), &carry), 4);
    EXPECT(carry, 1);
}

static async void vectors() {
    floats first = {1, 2, 3, 4};
    floats second = first * 10;
    floats reversed = __builtin_shuffle(first, (ints){3, 2, 1, (int)await later(0)});
    auto mixed = __builtin_shuffle(first, second, (ints){0, 4, 1, 5});
    await later(0);
    EXPECT(reversed[0] + mixed[3], 24);
    EXPECT(__builtin_convertvector(__builtin_shufflevector(first, second, 7, 0, 0, 0), ints)[0], 40);
#ifdef __x86_64__
    _mm_prefetch(&first, _MM_HINT_T0);
    __m128i lanes = _mm_shuffle_epi32(_mm_set_epi32(4, 3, 2, (int)await later(1)), 0x1b);
    await later(0);
    EXPECT(_mm_extract_epi16(lanes, 0), 4);
#endif
}

struct counted {
    int count;
    char items[] __attribute__((counted_by(count)));
};

static char wide_aligned __attribute__((aligned(32)));

static async void objects() {
    struct counted *list = malloc(sizeof *list + 4);
    defer free(list);
    *__builtin_counted_by_ref(list->items) = (int)await later(4);
    EXPECT(__builtin_speculation_safe_value(list)->count, 4);
    struct {
        char c;
        int i;
    } padded;
    memset(&padded, 1, sizeof padded);
    __builtin_clear_padding(&padded);
    await later(0);
    EXPECT(((char *)&padded)[1], 0);
    EXPECT(__builtin_has_attribute(wide_aligned, aligned(32)) + await later(0), 1);
    EXPECT(__builtin_classify_type(double), __builtin_classify_type(1.0));
    EXPECT(__builtin_stack_address() != nullptr, true);
    EXPECT(__builtin_expect_with_probability(await later(3), 3, 0.9), 3);
    [[gnu::assume(list->count == 4)]];
    atomic_int shared = 1;
    atomic_fetch_add(&shared, await later(2));
    EXPECT(atomic_load(&shared), 3);
}

static async _Float32 floating(_Float32 single) {
    _Float64x extended = 2.5f64x;
    _Float128 quad = 0x1p2f128;
    _Float16 half = 1.5f16;
    _Complex _Float32 imaginary = 2.0f32i;
    static_assert(sizeof half == 2);
    double kept = __builtin_assoc_barrier(single + (double)await later(1));
    EXPECT(2 * extended + quad + 2 * half + kept + __imag__ imaginary, 5 + 4 + 3 + 3 + 2);
    EXPECT(issignaling(single) + iszero(single) + __builtin_iseqsig(kept, 3.0), 1);
    EXPECT(__builtin_fabsf32(-single) < FLT32_MAX && __builtin_issignaling(__builtin_nansf32("")), 1);
    EXPECT(_Generic(single, float: 1, _Float32: 2, _Float64: 3, double: 4), 2);
#ifdef __DEC64_MAX__
    _Decimal64 price = 0.10dd;
    await later(0);
    EXPECT(price * 30, 3);
#endif
    return single;
}

static async int *lasting_literals() {
    int *counter = &(static int){0};
    const int *table = (constexpr int[]){1, 2, 3};
    int *own = (static thread_local int[]){7};
    *counter += (register int){(int)await later(1)};
    EXPECT(table[await later(2)] + *own, 10);
    return await later_pointer(counter);
}

async int main() {
    await bits(5);
    await vectors();
    await objects();
    EXPECT(await floating(2.0f32), 2);
    await lasting_literals();
    EXPECT(*(int *)await lasting_literals(), 2);
    return done();
}
