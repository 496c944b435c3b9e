/**
 * @file
 * Saturating conversion of a count of some unit to nanoseconds. Nothing here is for direct use.
 *
 * `unit` is in nanoseconds, and `bits` is the least for which 2^bits units overflow.
 */
#ifndef WEFT_DETAIL_DURATION_H
#define WEFT_DETAIL_DURATION_H

#include <stdint.h>
#include <weft/detail/linkage.h>

/* Whether |x| < 2^bits, in a form that draws no warning for any type of `x`. */
#define WEFT__IS_BELOW(x, bits)                                                                    \
    ((x) / (INT64_C(1) << (bits)) < 1 && (x) / (INT64_C(1) << (bits)) + 1 > 0)

/* All of it is in the type of `n`, and exact. The first test keeps the second from overflowing. */
#define WEFT__SCALED(n, unit, bits)                                                                \
    (WEFT__IS_BELOW(n, bits) && WEFT__IS_BELOW((n) * ((int64_t)(unit) >> 1), 62)                   \
         ? (int64_t)((n) * (int64_t)(unit))                                                        \
         : ((n) < 1 ? INT64_MIN : INT64_MAX))

#ifdef __cplusplus
/* A NaN fails both comparisons. Arithmetic on one would be no constant expression. */
template <int32_t Unit, int Bits, class Number> constexpr int64_t weft__duration(Number n) {
    /* NOLINTNEXTLINE(misc-redundant-expression) */
    return n < 1 || n > Number() ? WEFT__SCALED(n, Unit, Bits) : INT64_MAX;
}
#define WEFT__DURATION(n, unit, bits) (weft__duration<unit, bits>(+(n)))
#else
/* `most` is the largest whole count that fits. */
WEFT__INLINE int64_t weft__signed_duration(int64_t n, int32_t unit, int64_t most) {
    if (n > most)
        return INT64_MAX;
    return n < -most ? INT64_MIN : n * unit;
}

WEFT__INLINE int64_t weft__unsigned_duration(uint64_t n, int32_t unit, int64_t most) {
    return n > (uint64_t)most ? INT64_MAX : (int64_t)n * unit;
}

#define WEFT__DEFINE_DURATION(name, type)                                                          \
    WEFT__INLINE int64_t name(type n, int32_t unit, int64_t most) {                                \
        const type product = n * (type)unit;                                                       \
        (void)most;                                                                                \
        if (product <= (type)INT64_MIN)                                                            \
            return INT64_MIN;                                                                      \
        return product < -(type)INT64_MIN ? (int64_t)product : INT64_MAX;                          \
    }
WEFT__DEFINE_DURATION(weft__float_duration, float)
WEFT__DEFINE_DURATION(weft__double_duration, double)
WEFT__DEFINE_DURATION(weft__wide_duration, long double)

/* clang-format off */
#define WEFT__DURATION_OF(n)                                                                       \
    __extension__ _Generic((n) * INT64_C(1),                                                       \
                           long: weft__signed_duration,                                            \
                           long long: weft__signed_duration,                                       \
                           unsigned long: weft__unsigned_duration,                                 \
                           unsigned long long: weft__unsigned_duration,                            \
                           float: weft__float_duration,                                            \
                           double: weft__double_duration,                                          \
                           default: weft__wide_duration)
/* clang-format on */

/* What has a side effect is no constant, so it is evaluated only as the function's argument. */
#define WEFT__DURATION(n, unit, bits)                                                              \
    (__builtin_constant_p(n) ? WEFT__SCALED(n, unit, bits)                                         \
                             : (WEFT__DURATION_OF(n))((n), unit, INT64_MAX / (unit)))
#endif

#endif
