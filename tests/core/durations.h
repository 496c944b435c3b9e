/* Cases for the macros that make durations: the macro, a type, a count, and the nanoseconds. */
#ifndef WEFT_TESTS_CORE_DURATIONS_H
#define WEFT_TESTS_CORE_DURATIONS_H

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
#define WHOLE_DURATIONS(each) \
    each(WEFT_SEC, bool, 1, 1000000000) \
    each(WEFT_SEC, signed char, -3, -INT64_C(3000000000)) \
    each(WEFT_SEC, unsigned, 0, 0) \
    each(WEFT_SEC, unsigned, UINT_MAX, INT64_C(4294967295000000000)) \
    each(WEFT_SEC, int64_t, 9223372036, INT64_C(9223372036000000000)) \
    each(WEFT_SEC, int64_t, 9223372037, INT64_MAX) \
    each(WEFT_SEC, int64_t, -9223372036, -INT64_C(9223372036000000000)) \
    each(WEFT_SEC, int64_t, -9223372037, INT64_MIN) \
    each(WEFT_MS, uint64_t, 9223372036854, INT64_C(9223372036854000000)) \
    each(WEFT_MS, uint64_t, 9223372036855, INT64_MAX) \
    each(WEFT_MS, unsigned long long, ULLONG_MAX, INT64_MAX) \
    each(WEFT_MS, long long, LLONG_MAX, INT64_MAX) \
    each(WEFT_MS, long long, LLONG_MIN, INT64_MIN) \
    each(WEFT_US, int64_t, 9223372036854775, INT64_C(9223372036854775000)) \
    each(WEFT_US, int64_t, 9223372036854776, INT64_MAX)

#define REAL_DURATIONS(each) \
    each(WEFT_SEC, float, 0.5, 500000000) \
    each(WEFT_SEC, double, -0.25, -250000000) \
    each(WEFT_US, long double, 1.5, 1500) \
    each(WEFT_SEC, double, 9e9, INT64_C(9000000000000000000)) \
    each(WEFT_SEC, double, 9223372036.9, INT64_MAX) \
    each(WEFT_SEC, double, -9223372036.9, INT64_MIN) \
    each(WEFT_MS, float, FLT_MAX, INT64_MAX) \
    each(WEFT_MS, double, DBL_MAX, INT64_MAX) \
    each(WEFT_MS, long double, -LDBL_MAX, INT64_MIN) \
    each(WEFT_SEC, float, INFINITY, INT64_MAX) \
    each(WEFT_SEC, double, -INFINITY, INT64_MIN) \
    each(WEFT_SEC, float, NAN, INT64_MAX) \
    each(WEFT_US, double, -NAN, INT64_MAX)
/* clang-format on */

#define CHECK_VARIABLE(unit, type, count, expected)                                                \
    {                                                                                              \
        volatile type variable = (type)(count);                                                    \
        assert_int_equal(unit(variable), expected);                                                \
    }

#endif
