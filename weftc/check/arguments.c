/*
 * The macros that take a written call accept any number of arguments, so the compiler would
 * complain of a missing one from deep inside them.
 */
#include "check/check.h"

#include "message.h"

typedef struct usage {
    /* The function that the macro calls. */
    const char *function;
    const char *macro;
    const char *needs;
    const char *arguments;
} usage;

static const usage usages[] = {
    {"weft__spawn", "weft_spawn", "a group", "&group"},
    {"weft__spawn_now", "weft_spawn_now", "a group", "&group"},
    {"weft__spawn_into", "weft_spawn_into", "a group, a place for the result", "&group, &result"},
    {"weft__spawn_limited", "weft_spawn_limited", "a group, a limit", "&group, 8"},
    {"weft__has_room", "weft_try_spawn", "a group", "&group"},
    {"weft__loop_spawn", "weft_loop_spawn", "a loop", "loop"},
    {"weft__run", "weft_run_with", "options", "&options"},
    {"weft__timeout_int", "weft_timeout", "a duration", "WEFT_SEC(1)"},
    {"weft__with_token_int", "weft_with_token", "a token", "token"},
    {"weft__generator_new", "weft_generator_new", "an item's size", "sizeof(int)"},
    {"weft__coroutine_new", "weft_coroutine_new", "an item's size", "sizeof(int)"},
};

/* Whether the last argument before `closer` is a capture with no call in it. */
static bool ends_with_empty_capture(const token *closer) {
    const token *t = closer;
    while (is(t, ")"))
        t--;
    /* A capture ends with the text of its call, as in `weft__capture_end("work(x)")`. */
    return is(t, "\"\"") && is(t - 2, "weft__capture_end");
}

static bool lacks_argument(const token *name) {
    const token *list = name + 1;
    while (is(list, ")"))
        list++;
    if (!is(list, "(") || !list->match)
        return false;
    /* `weft_try_spawn` goes on with `? (weft__spawn(group, CAPTURE), 0)`. */
    if (is(name, "weft__has_room"))
        return is(list->match + 1, "?") && is(list->match + 3, "weft__spawn") &&
               list->match[4].match && ends_with_empty_capture(list->match[4].match);
    if (is_any(name, "weft__spawn_into weft__spawn_limited"))
        return ends_with_empty_capture(list->match);
    return is(list + 1, "(") && list[1].match == list->match - 1;
}

void check_macro_arguments(const expansion *source) {
    for (const token *t = source->first; t < source->last; t++) {
        if (!starts_with(t->word->text, "weft__"))
            continue;
        for (size_t i = 0; i < COUNT(usages); i++) {
            const usage *u = &usages[i];
            if (is(t, u->function) && lacks_argument(t))
                report_final_error(t, format("'%s' needs %s and a call", u->macro, u->needs),
                                   format("write '%s(%s, work(x))'", u->macro, u->arguments));
        }
    }
}
