#include "check/check.h"

#include "message.h"

/* Whether `t` comes after a declarator that ends with a bracket, and not after a type that does. */
static bool follows_declarator(const token *t) {
    while (is_any(t - 1, ") ]") && t[-1].match) {
        const token *opener = t[-1].match;
        if (is(opener, "[") && is(opener + 1, "["))
            t = opener;
        else if (is_any(opener - 1, ATTRIBUTE_WORDS))
            t = opener - 1;
        else
            return !is_any(opener - 1, TYPEOF_WORDS " " ALIGNAS_WORDS " _Atomic _BitInt");
    }
    return false;
}

static bool may_be_async(token *t) {
    const token *next = skip_attributes(t + 1);
    if (follows_declarator(t) && is_any(next, "; , = ) {"))
        return true;
    return next->kind == TOKEN_NAME || is(next, "*") || (is(next, "(") && is(next + 1, "*"));
}

static bool may_be_await(const token *t) {
    if (t[-1].kind == TOKEN_NAME && !t[-1].is_marker &&
        !is_any(t - 1, "return else do case sizeof __extension__"))
        return false;
    return t[1].kind != TOKEN_PUNCTUATOR || is_any(t + 1, "( * ! ~ - &");
}

static bool may_be_defer(const token *t) {
    if (!is_any(t - 1, "; { } : ) ] else do " DEFER_MARKER))
        return false;
    if (is_any(t + 1, "++ --"))
        return !is_any(t + 2, "; )");
    return t[1].kind != TOKEN_PUNCTUATOR || is_any(t + 1, "{ ( * !");
}

static bool may_be_keyword(token *t) {
    if (is_any(t - 1, ". -> struct union enum goto"))
        return false;
    if (is(t, ASYNC_MARKER))
        return may_be_async(t);
    return is(t, AWAIT_MARKER) ? may_be_await(t) : may_be_defer(t);
}

void check_keywords(const expansion *source) {
    for (token *t = source->first; t < source->last; t++) {
        if (!t->is_marker || is(t, MACRO_AWAIT_MARKER) || may_be_keyword(t))
            continue;
        report_final_error(t,
                           format("'%s' is a Weft keyword, but is used as a name here: see "
                                  "WEFT_NO_KEYWORDS",
                                  user_spelling(t)),
                           "rename it, or define WEFT_NO_KEYWORDS before <weft.h> and write "
                           "weft_async, weft_await and weft_defer");
    }
}
