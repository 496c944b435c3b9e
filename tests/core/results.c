/* Results of each type, through every call that takes another. */
#include "support/test.h"

#include <limits.h>

typedef struct large {
    _Alignas(64) long values[40];
} large;

typedef enum sign {
    NEGATIVE = -1,
    POSITIVE = 1
} sign;

/* Defines `name`, which gives its argument back, after a yield if it `suspends`. */
#define ECHO(name, type)                                                                           \
    WEFT_FRAME(type, name) {                                                                       \
        type value;                                                                                \
        bool suspends;                                                                             \
    };                                                                                             \
    static async type name(type value, bool suspends) {                                            \
        return WEFT_START(name, value, suspends);                                                  \
    }                                                                                              \
    WEFT_BEGIN(name, f)                                                                            \
        if (f->suspends)                                                                           \
            WEFT_AWAIT(weft_yield());                                                              \
        WEFT_RETURN(f->value);                                                                     \
    WEFT_END

/* Defines the test `name`: `extreme` is kept whole, but a race gives `as_long` for it, and a join
 * `as_status`. */
#define INTEGER_TEST(name, type, extreme, as_long, as_status)                                      \
    ECHO(echo_##name, type)                                                                        \
    WEFT_FRAME(void, name) {                                                                       \
        weft_group group;                                                                          \
        weft_token *token;                                                                         \
        type stored;                                                                               \
        int suspends;                                                                              \
    };                                                                                             \
    static async void name(void) {                                                                 \
        WEFT_START(name, .token = weft_token_new());                                               \
    }                                                                                              \
    WEFT_BEGIN(name, f)                                                                            \
        type got;                                                                                  \
        long status;                                                                               \
        weft_group_begin(&f->group);                                                               \
        for (; f->suspends < 2; f->suspends++) {                                                   \
            WEFT_AWAIT_TO(got, weft_timeout(1, echo_##name(extreme, f->suspends)));                \
            assert_true(got == (extreme));                                                         \
            WEFT_AWAIT_TO(got, weft_with_token(f->token, echo_##name(extreme, f->suspends)));      \
            assert_true(got == (extreme));                                                         \
            WEFT_AWAIT_TO(status,                                                                  \
                          weft_race(NULL, echo_##name(extreme, f->suspends), weft_sleep(1)));      \
            assert_int_equal(status, as_long);                                                     \
            weft_spawn(&f->group, echo_##name(extreme, f->suspends));                              \
            WEFT_AWAIT_TO(status, weft_join(&f->group));                                           \
            assert_int_equal(status, as_status);                                                   \
            f->stored = 0;                                                                         \
            weft_spawn_into(&f->group, &f->stored, echo_##name(extreme, f->suspends));             \
            WEFT_AWAIT_TO(status, weft_join(&f->group));                                           \
            assert_int_equal(status, as_status);                                                   \
            assert_true(f->stored == (extreme));                                                   \
        }                                                                                          \
        WEFT_CLEANUP                                                                               \
        WEFT_AWAIT(weft_group_end(&f->group));                                                     \
        weft_token_free(f->token);                                                                 \
    WEFT_END

INTEGER_TEST(bool_is_kept, bool, true, 1, 0)
INTEGER_TEST(signed_char_is_kept, signed char, SCHAR_MIN, SCHAR_MIN, SCHAR_MIN)
INTEGER_TEST(unsigned_char_is_kept, unsigned char, UCHAR_MAX, UCHAR_MAX, 0)
INTEGER_TEST(short_is_kept, short, SHRT_MIN, SHRT_MIN, SHRT_MIN)
INTEGER_TEST(unsigned_short_is_kept, unsigned short, USHRT_MAX, USHRT_MAX, 0)
INTEGER_TEST(enumeration_is_kept, sign, NEGATIVE, -1, -1)
INTEGER_TEST(unsigned_is_kept, unsigned, UINT_MAX, sizeof(long) > 4 ? UINT_MAX : INT_MAX, 0)
INTEGER_TEST(long_long_is_kept, long long, LLONG_MIN, LONG_MIN, INT_MIN)
INTEGER_TEST(size_is_kept, size_t, (size_t)-ECANCELED, LONG_MAX, 0)
INTEGER_TEST(unsigned_long_long_is_kept, unsigned long long, ULLONG_MAX, LONG_MAX, 0)

ECHO(echo_large, large)
ECHO(echo_float, float)
ECHO(echo_long_double, long double)
ECHO(echo_text, const char *)
ECHO(echo_signed, long long)
ECHO(echo_unsigned, unsigned long long)

WEFT_FRAME(void, any_type_is_stored) {
    large larges[2];
    long double wide;
    weft_group group;
    const char *text;
    float narrow;
};

static async void any_type_is_stored(void) {
    WEFT_START(any_type_is_stored, .text = NULL);
}

WEFT_BEGIN(any_type_is_stored, f)
    int error;
    weft_group_begin_failfast(&f->group);
    weft_spawn_into(&f->group, &f->larges[0], echo_large((large){{-1, [39] = 2}}, false));
    weft_spawn_into(&f->group, &f->larges[1], echo_large((large){{-3, [39] = 4}}, true));
    weft_spawn_into(&f->group, &f->wide, echo_long_double(-1.5L, true));
    weft_spawn_into(&f->group, &f->narrow, echo_float(-2.5F, true));
    weft_spawn_into(&f->group, &f->text, echo_text("text", true));
    WEFT_AWAIT_TO(error, weft_join(&f->group));
    assert_int_equal(error, 0);
    assert_memory_equal(f->larges, ((large[]){{{-1, [39] = 2}}, {{-3, [39] = 4}}}),
                        sizeof f->larges);
    assert_true(f->wide == -1.5L && f->narrow == -2.5F);
    assert_string_equal(f->text, "text");
    WEFT_AWAIT(weft_group_end(&f->group));
WEFT_END

WEFT_FRAME(void, another_integer_type_gets_the_nearest_value) {
    weft_group group;
    bool truths[2];
    unsigned char bytes[2];
    short shorts[2];
    long long widest;
};

static async void another_integer_type_gets_the_nearest_value(void) {
    WEFT_START(another_integer_type_gets_the_nearest_value, .bytes = {1, 1});
}

WEFT_BEGIN(another_integer_type_gets_the_nearest_value, f)
    weft_group_begin(&f->group);
    weft_spawn_into(&f->group, &f->truths[0], echo_signed(256, true));
    weft_spawn_into(&f->group, &f->truths[1], echo_signed(-256, true));
    weft_spawn_into(&f->group, &f->bytes[0], echo_signed(256, true));
    weft_spawn_into(&f->group, &f->bytes[1], echo_signed(-1, true));
    weft_spawn_into(&f->group, &f->shorts[0], echo_unsigned(ULLONG_MAX, true));
    weft_spawn_into(&f->group, &f->shorts[1], echo_signed(LLONG_MIN, true));
    weft_spawn_into(&f->group, &f->widest, echo_unsigned(ULLONG_MAX, true));
    WEFT_AWAIT(weft_group_end(&f->group));
    assert_true(f->truths[0] && f->truths[1]);
    assert_memory_equal(f->bytes, ((unsigned char[]){UCHAR_MAX, 0}), sizeof f->bytes);
    assert_memory_equal(f->shorts, ((short[]){SHRT_MAX, SHRT_MIN}), sizeof f->shorts);
    assert_true(f->widest == LLONG_MAX);
WEFT_END

int main(void) {
    const struct CMUnitTest tests[] = {
        ASYNC_TEST(bool_is_kept),           ASYNC_TEST(signed_char_is_kept),
        ASYNC_TEST(unsigned_char_is_kept),  ASYNC_TEST(short_is_kept),
        ASYNC_TEST(unsigned_short_is_kept), ASYNC_TEST(enumeration_is_kept),
        ASYNC_TEST(unsigned_is_kept),       ASYNC_TEST(long_long_is_kept),
        ASYNC_TEST(size_is_kept),           ASYNC_TEST(unsigned_long_long_is_kept),
        ASYNC_TEST(any_type_is_stored),     ASYNC_TEST(another_integer_type_gets_the_nearest_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
