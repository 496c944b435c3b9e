/* Prints statements and expressions. */
#include "emit/printer.h"

static bool is_tag_keyword(const token *t) {
    return is_any(t, "struct union enum");
}

static const char *spelling_for(const printer *p, token *t) {
    entity *e = t->entity;
    if (t->is_marker)
        return "";
    if (t->replacement)
        return t->replacement;
    /* A saved variable has its address taken. `register x;` still needs a specifier. */
    if (p->function->is_async && is(t, "register") && p->mode != PRINT_TYPE) {
        bool is_alone = is_any(t - 1, "; { } ( , )") && t[1].entity && t[1].entity->name == t + 1;
        const token *end = t;
        while (!is_any(end, "; = ) {") && !is_any(end, ASM_WORDS))
            end++;
        return is_any(end, ASM_WORDS) ? "register" : is_alone || is(t + 1, "*") ? "int" : "";
    }
    if (p->mode == PRINT_TYPE && is_any(t, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
        return format("\"%s\"", p->function->name->word->text);
    if (!e)
        return t->word->text;
    /* Where only the type counts, it must be the declared one. */
    if (p->mode == PRINT_BODY && t->unevaluated && e->redeclared && e->type.is_const &&
        e->storage != STORAGE_PINNED)
        return format("(*(%s *)0)", type_of(p, e));
    const char *name = name_of(p, e);
    return equal(name, t->word->text) ? t->word->text : name;
}

token *print_token(printer *p, token *t) {
    entity *definition = t->definition;
    bool is_elsewhere =
        p->mode == PRINT_TYPE ? definition != p->naming : definition && definition->hoisted;
    if (definition && is_elsewhere) {
        if (t == definition->first)
            put_for(p, t, format("%s %s", t->word->text, name_of(p, definition)));
        return definition->last;
    }
    if (p->mode == PRINT_TYPE && t->opens && t->opens->kind < NODE_BLOCK) {
        print_node(p, t->opens);
        return t->opens->last;
    }
    put_for(p, t, spelling_for(p, t));
    return t;
}

void print_tokens(printer *p, token *first, const token *last) {
    for (token *t = first; t <= last; t++)
        t = print_token(p, t);
}

static void print_parts(printer *p, const node *n) {
    FOR_EACH (part, n->parts)
        print_node(p, part);
}

static void print_block(printer *p, const node *block) {
    if (!block->first->unevaluated)
        p->wanted = block->first;
    if (block->parts.items[0]->kind == NODE_TOKEN)
        print_node(p, block->parts.items[0]);
    else
        put(p, "{");
    p->indent++;
    FOR_EACH (item, block->parts) {
        end_line(p);
        if (is_operand(item))
            print_node(p, item);
    }
    p->indent--;
    if (block->last && is(block->last, "}")) {
        p->wanted = block->last;
        put_pragmas(p, block->last);
    }
    put(p, "}");
}

void print_attribute(printer *p, token *name) {
    put(p, "__attribute__((");
    print_tokens(p, name, is(name + 1, "(") ? name[1].match : name);
    put(p, "))");
}

static void print_alignment_in(printer *p, token *first, const token *last) {
    for (token *t = first; t <= last; t++) {
        if (!t->not_in_type || t->definition)
            continue;
        if (is_any(t, ALIGNAS_WORDS))
            print_tokens(p, t, t[1].match);
        else if (t->plain_name && equal(attribute_name(t), "aligned"))
            print_attribute(p, t);
    }
}

void print_alignment(printer *p, const entity *e) {
    if (!e->first_specifier)
        return;
    print_alignment_in(p, e->first_specifier, e->last_specifier);
    print_alignment_in(p, e->first, e->last);
}

void print_copy(printer *p, const char *to, const char *from) {
    put_line(p,
             format("__builtin_memcpy((void *)&%s, (const void *)%s, sizeof %s);", to, from, to));
}

static bool is_all_zero(const node *value) {
    if (value->kind != NODE_LIST)
        return value->last && value->first == value->last && is(value->first, "\"\"");
    const token *inside = value->first + 1;
    return inside == value->last || (is(inside, "0") && inside + 1 == value->last);
}

static void print_assignment(printer *p, entity *target, const node *value) {
    const char *name = name_of(p, target);
    shape form = target->type.shape;
    bool is_scalar = form == SHAPE_INTEGER || form == SHAPE_FLOATING || form == SHAPE_POINTER;
    if (is_scalar && value->kind != NODE_LIST && !target->type.is_volatile &&
        !(target->type.is_const && target->storage == STORAGE_PINNED)) {
        put(p, format(value->kind == NODE_COMMA ? "%s = (" : "%s =", name));
        print_node(p, value);
        put(p, value->kind == NODE_COMMA ? ");" : ";");
    } else if (!is_scalar && is_all_zero(value)) {
        put(p, format("__builtin_memset((void *)&%s, 0, sizeof %s);", name, name));
    } else {
        /* Only an initialiser can fill an array, or a struct that has a const member. */
        put(p, format(value->kind == NODE_COMMA ? "{ %s weft__new = (" : "{ %s weft__new =",
                      type_of(p, target)));
        print_node(p, value);
        put(p, value->kind == NODE_COMMA ? ");" : ";");
        put(p, format("__builtin_memcpy((void *)&%s, (const void *)&weft__new, sizeof %s); }", name,
                      name));
    }
}

static void print_declare(printer *p, const node *declare) {
    entity *e = declare->entity;
    if (!e->redeclared) {
        print_parts(p, declare);
        return;
    }
    if (e->storage != STORAGE_PINNED) {
        print_alignment(p, e);
        put(p, format("%s %s;", plain_type_of(p, e), name_of(p, e)));
    } else if (e->shares_space) {
        /* Type-based alias analysis must not mix this variable with the last one in its place. */
        put(p, "__asm__ __volatile__(\"\" : : : \"memory\");");
    }
    const node *value = operand(declare, 1) ? initialiser(operand(declare, 1)) : NULL;
    if (value)
        print_assignment(p, e, value);
}

void print_return_zero(printer *p) {
    entity *result = p->function->result_variable;
    put_line(p, result ? format("return (%s){0};", type_of(p, result)) : "return;");
}

static void print_await(printer *p, const node *await) {
    const function *fn = p->function;
    if (await->entity) {
        print_assignment(p, await->entity, operand(await, 0));
    } else {
        print_node(p, operand(await, 0));
        put(p, ";");
    }
    p->wanted = await->first;
    const char *site = format("&%s[%u]", generated_name(fn, "sites"), await->state);
    put_line(p, "if (weft__suspended()) {");
    if (!fn->has_pinned)
        put_line(p, format("if (!weft__self) weft__self = weft__frame_new(%s);", site));
    FOR_EACH (e, await->spills)
        print_copy(p, format("weft__self->%s", e->member), format("&%s", name_of(p, e)));
    put_line(p, format("weft__link(&weft__self->weft__header, %s);", site));
    print_return_zero(p);
    put_line(p, format("weft__resume%u:;", await->state));
    FOR_EACH (e, await->spills)
        print_copy(p, name_of(p, e), format("&weft__self->%s", e->member));
    if (await->entity) {
        const char *result = name_of(p, await->entity);
        print_copy(p, result, format("weft__awaited(sizeof %s)", result));
    }
    put_line(p, "}");
}

/* With its definition gone, `struct s;` would declare a new type that hides it. */
static bool declares_only_moved_tag(const node *declaration) {
    token *t = declaration->first;
    while (t < declaration->last && !is_tag_keyword(t))
        t = skip(t);
    if (operand(declaration, 1) || t >= declaration->last)
        return false;
    const entity *tag = t->definition ? t->definition : skip_attributes(t + 1)->entity;
    return tag && is_moved(tag);
}

/* None of these may stand at file scope, even where it is not evaluated. */
static bool print_type_stand_in(printer *p, const node *n) {
    if (n->kind == NODE_LITERAL) {
        put(p, name_of(p, n->entity));
    } else if (n->kind == NODE_CONSTANT && n->last && is(n->first, "&&")) {
        put(p, "((void *)1)");
    } else if (n->kind == NODE_STATEMENT_EXPRESSION) {
        const node *valued = value_statement(n->first->opens);
        put(p, "((void)0");
        if (valued) {
            put(p, ",");
            print_node(p, operand(valued, 0));
        }
        put(p, ")");
    } else {
        return false;
    }
    return true;
}

void print_node(printer *p, const node *n) {
    if (p->mode == PRINT_TYPE && print_type_stand_in(p, n))
        return;
    if (p->mode == PRINT_BODY && n->kind >= NODE_BLOCK && n->kind != NODE_SPECIFIERS) {
        p->wanted = n->first;
        put_pragmas(p, n->first);
    }
    switch (n->kind) {
    case NODE_TOKEN:
        print_token(p, n->first);
        break;
    case NODE_TEXT:
        put(p, n->text);
        break;
    case NODE_ENTITY:
        put(p, name_of(p, n->entity));
        break;
    case NODE_BLOCK:
        print_block(p, n);
        break;
    case NODE_DECLARE:
        print_declare(p, n);
        break;
    case NODE_ASSIGN:
        print_assignment(p, n->entity, operand(n, 0));
        break;
    case NODE_AWAIT:
        print_await(p, n);
        break;
    case NODE_LABEL:
    case NODE_CASE:
        print_parts(p, n);
        put(p, ";");
        break;
    case NODE_DECLARATION:
        if (!declares_only_moved_tag(n))
            print_parts(p, n);
        break;
    default:
        /* What a moved definition holds has gone with it. */
        if (!n->first || !n->first->definition || !n->first->definition->hoisted ||
            n->first == n->first->definition->first || p->mode == PRINT_TYPE)
            print_parts(p, n);
    }
}
