/*
 * Finds the functions that are declared to return never, or twice. This works on tokens, because
 * libclang has no cursors for these attributes.
 */
#include "check/check.h"

/* Whether the brackets after `t` are no list of parameters. */
static bool takes_brackets(const token *t) {
    return is_any(t, ATTRIBUTE_WORDS " " ASM_WORDS " " TYPEOF_WORDS " _Atomic");
}

/* The function that the attribute at `t` follows, or NULL. */
static token *name_before(token *t) {
    while (is_any(t - 1, ") ]") && t[-1].match) {
        token *opener = t[-1].match;
        if (is(opener, "(") && !takes_brackets(opener - 1))
            return opener[-1].kind == TOKEN_NAME ? opener - 1 : NULL;
        t = is(opener, "(") ? opener - 1 : opener;
    }
    return NULL;
}

/* The function that the attribute at `t` comes before, or NULL. */
static token *name_after(token *t) {
    for (; t->kind != TOKEN_EDGE && !is_any(t, "; , { } ="); t = skip(t)) {
        if (t->kind == TOKEN_NAME && !takes_brackets(t) && is(skip_attributes(t + 1), "("))
            return t;
    }
    return NULL;
}

static void note(token *specifier, const char *attribute) {
    bool is_never = one_of(attribute, "noreturn _Noreturn");
    if (!is_never && !equal(attribute, "returns_twice"))
        return;
    token *name = name_before(specifier);
    name = name ? name : name_after(specifier);
    if (name && is_never)
        name->word->never_returns = true;
    else if (name)
        name->word->returns_twice = true;
}

void find_unusual_returns(const expansion *source) {
    for (token *t = source->first + 1; t < source->last; t++) {
        if (t->word->text[0] != '_' && t->word->text[0] != '[')
            continue;
        if (is(t, "_Noreturn"))
            note(t, t->word->text);
        token *list = is_any(t, ATTRIBUTE_WORDS) ? t + 2 : is(t, "[") && is(t + 1, "[") ? t + 1 : t;
        for (token *item = list + 1; list != t && list->match && item < list->match;
             item = skip(item))
            note(t, attribute_name(item));
    }
}
