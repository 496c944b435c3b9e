/* The pragmas that hold for a stretch of the file. Lowering moves a function's types out of it, and
 * adds declarations of its own, which such a pragma would then miss or catch. */
#include "parse/parser.h"

#include "message.h"

#include <ctype.h>

/* What is in force at a place in the file. */
typedef struct in_force {
    bool swaps_bytes;
    /* For each `#pragma clang attribute push`, an attribute that is refused, or NULL. */
    strings pushed;
} in_force;

static const char *refused_attribute_in(const char *line) {
    for (const char *at = line; *at;) {
        token_kind kind = TOKEN_EDGE;
        size_t length = isspace((unsigned char)*at) ? 1 : scan_token(at, &kind);
        word spelling = {.text = copy_bytes(at, length)};
        const char *name = attribute_name(&(token){.word = &spelling});
        if (kind == TOKEN_NAME && one_of(name, REFUSED_ATTRIBUTES))
            return name;
        at += length;
    }
    return NULL;
}

static void read_attribute_pragma(in_force *state, const char *line) {
    const char *verb = copy_bytes(line, strcspn(line, "("));
    if (strstr(verb, "push"))
        PUSH(state->pushed, NULL);
    if (state->pushed.count == 0)
        return;
    if (strstr(verb, "pop"))
        state->pushed.count--;
    else if (refused_attribute_in(line))
        state->pushed.items[state->pushed.count - 1] = refused_attribute_in(line);
}

static void read_pragmas(in_force *state, const token *t, bool is_in_lowered) {
    for (const char *at = t->pragmas; at && *at; at = strchr(at, '\n') + 1) {
        const char *line = copy_bytes(at, strcspn(at, "\n"));
        const char *words = line + strcspn(line, " ");
        words += strspn(words, " ");
        const char *name = copy_bytes(words, strcspn(words, " ("));
        bool gives_attribute = starts_with(words, "clang attribute");
        if (gives_attribute)
            read_attribute_pragma(state, words);
        if (equal(name, "scalar_storage_order"))
            state->swaps_bytes = !strstr(words, "default");
        if (is_in_lowered &&
            (gives_attribute || one_of(name, "scalar_storage_order ms_struct options align")))
            report_error(t,
                         format("'#pragma %s' cannot be used in a function that is async or defers",
                                gives_attribute ? "clang attribute" : name),
                         "write the attribute on the declaration itself");
    }
}

static void check_async_marker(const in_force *state, const token *t) {
    FOR_EACH (attribute, state->pushed) {
        if (attribute)
            report_error(t, format("an async function cannot be '%s'", attribute),
                         "declare it outside the '#pragma clang attribute'");
    }
}

void check_pragmas_round(const expansion *source, functions all) {
    in_force state = {0};
    size_t next = 0;
    for (const token *t = source->first; t < source->last; t++) {
        while (next < all.count && all.items[next]->last < t)
            next++;
        const function *fn = next < all.count ? all.items[next] : NULL;
        read_pragmas(&state, t, fn && fn->is_lowered && t > fn->first);
        if (t->is_marker && is(t, ASYNC_MARKER))
            check_async_marker(&state, t);
        if (fn && t == fn->name && fn->is_lowered && fn->is_async && state.swaps_bytes)
            report_error(t,
                         "an async function cannot be defined under '#pragma scalar_storage_order'",
                         "put '#pragma scalar_storage_order default' before it");
    }
}
