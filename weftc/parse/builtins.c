/* Stand-ins for the built-ins that libclang lacks. Most of them need only be a call that gives a
 * number, and libclang's own complaints show which those are. The rest are named here. */
#include "parse/parser.h"

#include <stdlib.h>

#define LIKE_FIRST_ARGUMENT                                                                        \
    "__builtin_shuffle __builtin_assoc_barrier __builtin_speculation_safe_value "                  \
    "__builtin_call_with_static_chain"

#define GIVING_POINTERS "__builtin_counted_by_ref __builtin_stack_address"

const char builtins_prelude[] = "#define ANY __attribute__((overloadable))\n"
                                "ANY int weft__number(...); ANY long *weft__pointer(...);\n"
                                "ANY double weft__floating(...);\n"
                                "typedef int weft__v64 __attribute__((vector_size(8)));\n"
                                "typedef int weft__v128 __attribute__((vector_size(16)));\n"
                                "typedef int weft__v256 __attribute__((vector_size(32)));\n"
                                "typedef int weft__v512 __attribute__((vector_size(64)));\n"
                                "ANY weft__v64 weft__m64(...); ANY weft__v128 weft__m128(...);\n"
                                "ANY weft__v256 weft__m256(...); ANY weft__v512 weft__m512(...);\n"
                                "#undef ANY\n";

bool is_like_first_argument(const token *t) {
    return t->kind == TOKEN_NAME && is_any(t, LIKE_FIRST_ARGUMENT);
}

/* A `_Generic` that picks the first argument has its type, and shows the others too. */
static void stand_in_like_first(token *name) {
    name->stand_in = "_Generic";
    name[1].stand_in = "(0, default:";
    int count = 0;
    for (token *t = name + 2; t < name[1].match; t = skip(t)) {
        if (is(t, ","))
            t->stand_in = format(", char (*)[%d]:", ++count);
    }
}

/* For a constant whose arguments are not evaluated, and need not be expressions. */
static void stand_in_for_query(token *name) {
    name->stand_in = "sizeof";
    hide_from_libclang(name + 2, name[1].match - 1);
    name[1].match->stand_in = "char)";
}

/* gcc 14 takes the name of a type here too. */
static bool classifies_type_name(const token *name) {
    return is(name, "__builtin_classify_type") &&
           is_any(name + 2, TYPEOF_WORDS " struct union enum const volatile void bool _Bool char "
                                         "short int long signed unsigned float double _BitInt");
}

/* The mathematical built-ins have the suffix of their type, as in `__builtin_fabsf32`. */
static bool gives_floating(const token *name) {
    const char *rest = name->word->text + strlen("__builtin_");
    if (starts_with(rest, "is") || starts_with(rest, "signbit") || starts_with(rest, "ia32_"))
        return false;
    while (*rest && !one_of(rest, "f16 f32 f64 f128 f32x f64x d32 d64 d128 d64x"))
        rest++;
    return *rest != '\0';
}

/* Without optimisation, many intrinsics are macros that cast a built-in of gcc's own. */
static long bits_of_cast_before(const token *name) {
    bool is_cast = starts_with(name->word->text, "__builtin_ia32_") && is(name - 1, ")") &&
                   starts_with(name[-2].word->text, "__m");
    return is_cast ? strtol(name[-2].word->text + strlen("__m"), NULL, 10) : 0;
}

void stand_in_for_builtin(const expansion *source, token *name) {
    if (is_like_first_argument(name))
        stand_in_like_first(name);
    else if (is(name, "__builtin_has_attribute") || classifies_type_name(name))
        stand_in_for_query(name);
    else if (is(name, "__builtin_tgmath"))
        name->stand_in = "weft__floating";
    else if (is_any(name, GIVING_POINTERS))
        name->stand_in = "weft__pointer";
    else if (!source->by_clang && bits_of_cast_before(name) >= 64)
        name->stand_in = format("weft__m%ld", bits_of_cast_before(name));
    else if (name->word->names_unknown_builtin)
        name->stand_in = gives_floating(name) ? "weft__floating" : "weft__number";
}
