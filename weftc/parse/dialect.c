/*
 * libclang reads what the user's compiler expanded, so both see the same branches and the same
 * headers. gcc's headers use a few things that libclang lacks; stand-ins do, because libclang is
 * asked only for structure and for the rough kind of each type.
 */
#include "parse/parser.h"

#include <stdlib.h>

static const char prelude[] = "#define ANY __attribute__((overloadable))\n"
                              "ANY double weft__tgmath(...);\n"
                              "typedef int weft__v64 __attribute__((vector_size(8)));\n"
                              "typedef int weft__v128 __attribute__((vector_size(16)));\n"
                              "typedef int weft__v256 __attribute__((vector_size(32)));\n"
                              "typedef int weft__v512 __attribute__((vector_size(64)));\n"
                              "ANY weft__v64 weft__m64(...); ANY weft__v128 weft__m128(...);\n"
                              "ANY weft__v256 weft__m256(...); ANY weft__v512 weft__m512(...);\n"
                              "#undef ANY\n";

static const char *stand_in(const expansion *source, const token *t) {
    static const char *const for_gcc[][2] = {
        {"_Float16", "float"},        {"_Float32", "float"},
        {"_Float32x", "double"},      {"_Float64", "double"},
        {"_Float64x", "long double"}, {"_Float128", "long double"},
        {"_Decimal32", "float"},      {"_Decimal64", "double"},
        {"_Decimal128", "double"},    {"__builtin_tgmath", "weft__tgmath"},
    };
    if (t->is_marker) {
        if (is(t, ASYNC_MARKER))
            return "__attribute__((annotate(\"" ASYNC_ANNOTATION "\")))";
        return is(t, AWAIT_MARKER) ? "__extension__" : is(t, DEFER_MARKER) ? "while(0)" : "";
    }
    if (source->by_clang || t->word->text[0] != '_')
        return t->word->text;
    /* gcc's atomic built-ins take atomic objects, and those of clang take all others. */
    if (is(t, "_Atomic"))
        return is(t + 1, "(") ? "volatile __typeof__" : "volatile";
    /* Without optimisation, many intrinsics are macros that cast a built-in of gcc's own. */
    if (starts_with(t->word->text, "__builtin_ia32_") && is(t - 1, ")") &&
        starts_with(t[-2].word->text, "__m")) {
        long bits = strtol(t[-2].word->text + strlen("__m"), NULL, 10);
        if (bits >= 64)
            return format("weft__m%ld", bits);
    }
    for (size_t i = 0; i < COUNT(for_gcc); i++) {
        if (is(t, for_gcc[i][0]))
            return for_gcc[i][1];
    }
    return t->word->text;
}

/* The functions of system headers are many, slow to read, and full of one compiler's built-ins. */
static bool opens_system_body(const token *t) {
    if (!t->in_system_header || !is(t, "{") || !is(t - 1, ")") || !t->match->in_system_header)
        return false;
    const token *name = t[-1].match - 1;
    if (name->kind != TOKEN_NAME || is_any(name, ATTRIBUTE_WORDS " " ALIGNAS_WORDS) ||
        name->word->names_async_function)
        return false;
    for (const token *inside = t; inside < t->match; inside++) {
        if (starts_with(inside->word->text, "weft_"))
            return false;
    }
    return true;
}

/* Notes the names that follow `async`, so that the bodies of such functions are kept. */
static void guess_async_names(const expansion *source, bool guess) {
    for (token *t = source->first; t < source->last; t++) {
        if (!t->is_marker || !is(t, ASYNC_MARKER))
            continue;
        for (token *next = t; next < source->last && !is_any(next, "; { )"); next = skip(next))
            next->word->names_async_function = guess && is(next + 1, "(");
    }
}

text text_for_libclang(expansion *source) {
    text out = {0};
    append(&out, prelude);
    guess_async_names(source, true);
    const token *outermost_end = source->first;
    const token *blank_until = source->first;
    for (token *t = source->first + 1; t <= source->last; t++) {
        append(&out, t->line == t[-1].line ? " " : "\n");
        t->parse_offset = (uint32_t)out.count;
        if (t >= blank_until)
            append(&out, stand_in(source, t));
        if (t > outermost_end && t->match) {
            outermost_end = t->match;
            blank_until = opens_system_body(t) ? t->match : t;
        }
    }
    guess_async_names(source, false);
    return out;
}

/* <weft/keywords.h> writes `__STDC_VERSION__` into the expansion, which also shows the default of
 * the compiler. */
static const char *standard_of(const expansion *source) {
    const token *probe = find_token(source->first, source->last, "weft__standard");
    long year = probe ? strtol(probe[2].word->text, NULL, 10) / 100 : 0;
    if (year < 1999)
        return "89";
    return year < 2011 ? "99" : year <= 2017 ? "17" : "2x";
}

strings flags_for_libclang(const expansion *source, const parse_options *options) {
    static const char *const always[] = {
        "-xc",          "-undef",          "-nostdinc", "-Wno-everything", "-fno-spell-checking",
        "-fno-builtin", "-ferror-limit=0",
    };
    strings flags = {0};
    for (size_t i = 0; i < COUNT(always); i++)
        PUSH(flags, always[i]);
    PUSH(flags, format("-fbracket-depth=%d", 2 * MOST_NESTING));
    PUSH(flags, format("-std=%s%s", source->strict ? "c" : "gnu", standard_of(source)));
    if (options->target)
        PUSH(flags, format("--target=%s", options->target));
    FOR_EACH (flag, options->flags)
        PUSH(flags, flag);
    return flags;
}
