/* What each entity and its type are called in the generated code. */
#include "emit/printer.h"

const char *generated_name(const function *fn, const char *part) {
    return format("weft__%s_%s", part, fn->name->word->text);
}

const char *site_of(const function *fn, unsigned state) {
    return format("&%s[%u]", generated_name(fn, "sites"), state);
}

const char *frame_type(const function *fn) {
    return format("struct %s", generated_name(fn, "frame"));
}

static void need(const printer *p, entity *e) {
    if (e->hoisted || !p->needed)
        return;
    e->hoisted = true;
    PUSH(*p->needed, e);
}

bool is_moved(const entity *e) {
    return (e->kind == ENTITY_TAG || e->kind == ENTITY_CONSTANT) &&
           (e->hoisted || (e->definition && e->definition->hoisted));
}

static const char *file_scope_name(const printer *p, const entity *e) {
    const char *own = e->name ? e->name->word->text : e->role ? e->role : "unnamed";
    const char *what = e->kind == ENTITY_CONSTANT ? "constant" : "type";
    return generated_name(p->function, format("%s%u_%s_in", what, e->number, own));
}

const char *type_of(const printer *p, entity *e) {
    if (e->type_name)
        return e->type_name;
    need(p, e);
    return file_scope_name(p, e);
}

const char *plain_type_of(const printer *p, entity *e) {
    if (e->type.shape == SHAPE_ARRAY || !(e->type.is_const || e->type.is_volatile))
        return type_of(p, e);
    return format("__typeof__(((void)0, *(%s *)0))", type_of(p, e));
}

static const char *local_name(const entity *e) {
    if (!e->name)
        return format("weft__%s%u", e->role, e->number);
    return e->renamed ? format("%s__weft%u", e->name->word->text, e->number) : e->name->word->text;
}

static const char *file_scope_stand_in(const printer *p, entity *e) {
    switch (e->kind) {
    case ENTITY_TAG:
    case ENTITY_CONSTANT:
        need(p, e->definition ? e->definition : e);
        return file_scope_name(p, e);
    case ENTITY_TYPEDEF:
        return type_of(p, e);
    case ENTITY_LABEL:
        return local_name(e);
    default:
        if (e->constant_value)
            return format("%s_value", type_of(p, e));
        return format("(*(%s *)0)", type_of(p, e));
    }
}

const char *name_of(const printer *p, entity *e) {
    if (p->mode == PRINT_TYPE)
        return file_scope_stand_in(p, e);
    if (is_moved(e))
        return file_scope_name(p, e);
    if (p->mode == PRINT_HEADER)
        return local_name(e);
    return e->storage == STORAGE_PINNED ? format("weft__self->%s", e->member) : local_name(e);
}
