/*
 * Tells the gdb commands where each variable is. The facts are the names of the members of a struct
 * that no object has, so they reach the debug information and cost no code or data:
 *
 *     body_LINE                                     the line of the function's `{`
 *     variable_NUMBER_PLACE_FROM_TO_LINE_LAST_NAME  its scope, in tokens and in lines
 *     await_STATE_AT_NUMBER_NUMBER...               its token, and the variables that it saves
 *
 * gdb/weft_gdb/variables.py reads them.
 */
#include "emit/printer.h"

static const char *place_of(const entity *e) {
    if (e->kind == ENTITY_STATIC)
        return "static";
    return e->storage == STORAGE_PINNED ? "frame" : "stack";
}

static void print_variable(printer *p, const entity *e) {
    const function *fn = p->function;
    /* The parameters alone are in scope at token zero, where an unstarted call stands. */
    ptrdiff_t from = e->is_parameter ? 0 : e->name - fn->first;
    const token *last = e->is_parameter ? fn->last : e->scope_end;
    put(p, format("char variable_%u_%s_%td_%td_%u_%u_%s;", e->number, place_of(e), from,
                  last - fn->first, e->name->line, last->line, e->name->word->text));
}

static void print_saved(printer *p, unsigned state, ptrdiff_t at, entities saved) {
    text name = {0};
    append(&name, format("char await_%u_%td", state, at));
    FOR_EACH (e, saved) {
        if (e->name)
            append(&name, format("_%u", e->number));
    }
    put(p, format("%s;", name.items));
}

void print_debug_member(printer *p) {
    const function *fn = p->function;
    put_line(p, "struct {");
    put(p, format("char body_%u;", fn->last->match->line));
    FOR_EACH (e, fn->entities) {
        if (e->name && (e->kind == ENTITY_VARIABLE || e->kind == ENTITY_STATIC))
            print_variable(p, e);
    }
    print_saved(p, 0, 0, fn->parameters);
    FOR_EACH (await, fn->awaits)
        print_saved(p, await->state, await->first - fn->first, await->spills);
    put_line(p, "} *weft__debug_v1[0];");
}
