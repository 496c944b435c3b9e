/*
 * Ties each name in a function to what it means. This works on tokens, because libclang shows
 * nothing of the names in attributes, `_Alignas` or the types of a `_Generic`.
 */
#include "parse/parser.h"

#include <stdlib.h>

#define UNEVALUATED_WORDS                                                                          \
    TYPEOF_WORDS " " ATTRIBUTE_WORDS " " ALIGNAS_WORDS " _Static_assert static_assert "            \
                 "__builtin_types_compatible_p __builtin_classify_type"

/* These do not run their operand, but do look at its value, so it counts as a use. */
#define INSPECTING_WORDS "__builtin_constant_p __builtin_object_size __builtin_dynamic_object_size"

static bool has_unevaluated_operand(token *t) {
    return is_any(t, UNEVALUATED_WORDS) ||
           (is_any(t, INSPECTING_WORDS) && find_token(t, t[1].match, AWAIT_MARKER));
}

static void mark_attribute_names(token *list) {
    for (token *t = list + 1; t < list->match; t = skip(t)) {
        t->plain_name = true;
        if (is(t + 1, "(") && one_of(attribute_name(t), "format mode access"))
            t[2].plain_name = true;
    }
}

void mark_tokens(function *fn) {
    const token *unevaluated_end = fn->first - 1;
    for (token *t = fn->first; t <= fn->last; t++) {
        t->unevaluated = t <= unevaluated_end;
        if (is(t, "[") && is(t + 1, "["))
            mark_attribute_names(t + 1);
        if (t->kind != TOKEN_NAME || !is(t + 1, "("))
            continue;
        if (is_any(t, ATTRIBUTE_WORDS) && is(t + 2, "("))
            mark_attribute_names(t + 2);
        if (!t->unevaluated && has_unevaluated_operand(t))
            unevaluated_end = t[1].match;
    }
}

void mark_typeof_evaluated(token *first, const token *last) {
    for (token *t = first; t <= last; t++) {
        if (t->unevaluated || !is_any(t, TYPEOF_WORDS) || !is(t + 1, "("))
            continue;
        for (token *inside = t + 1; inside <= t[1].match; inside++)
            inside->unevaluated = false;
    }
}

typedef struct scope {
    const token *first;
    token *last;
    bool has_defer;
} scope;

typedef struct binder {
    function *function;
    LIST(scope) scopes;
    entities visible;
} binder;

static entity **meaning_of(const entity *e) {
    return e->kind == ENTITY_TAG ? &e->name->word->tag : &e->name->word->ordinary;
}

static void bring_into_scope(binder *b, entity *e) {
    const scope *current = &b->scopes.items[b->scopes.count - 1];
    const token *last_use = e->name->word->last_use;
    e->hides_from_defer = current->has_defer && last_use && last_use > current->first;
    e->renamed = e->hides_from_defer && e->kind != ENTITY_EXTERNAL;
    e->hidden = *meaning_of(e);
    if (e->hidden)
        e->hidden->shadowed = true;
    *meaning_of(e) = e;
    PUSH(b->visible, e);
}

static void end_scopes_before(binder *b, const token *t) {
    while (b->scopes.count > 1 && b->scopes.items[b->scopes.count - 1].last < t)
        b->scopes.count--;
    while (b->visible.count > 0 && b->visible.items[b->visible.count - 1]->scope_end < t) {
        entity *ended = b->visible.items[--b->visible.count];
        *meaning_of(ended) = ended->hidden;
    }
}

static void define_tag(entity *tag, token *keyword, token *brace) {
    tag->first = keyword;
    tag->last = brace->match;
    while (is_any(tag->last + 1, ATTRIBUTE_WORDS) && is(tag->last + 2, "("))
        tag->last = tag->last[2].match;
    tag->definition = keyword->definition ? keyword->definition : tag;
    for (token *t = keyword; tag->definition == tag && t <= tag->last; t++)
        t->definition = tag;
}

static void bind_tag(binder *b, token *keyword) {
    token *name = skip_attributes(keyword + 1);
    token *brace = name->kind == TOKEN_NAME ? name + 1 : name;
    if (is(keyword, "enum") && is(brace, ":")) {
        for (brace++; brace->kind == TOKEN_NAME;)
            brace++;
    }
    bool defines = is(brace, "{");
    token *scope_end = b->scopes.items[b->scopes.count - 1].last;
    entity *tag = NULL;
    if (name->kind == TOKEN_NAME) {
        bool declares = defines || (is(brace, ";") && is_any(keyword - 1, "; { }"));
        tag = name->word->tag;
        name->plain_name = true;
        if (tag && declares && tag->scope_end != scope_end)
            tag = NULL;
        if (!tag && (declares || !name->word->names_outer_tag)) {
            tag = new_entity(b->function, ENTITY_TAG, name);
            tag->first = tag->last = keyword;
            tag->scope_end = scope_end;
            bring_into_scope(b, tag);
        }
        name->entity = tag;
        name->word->last_use = name;
    } else if (defines) {
        tag = new_entity(b->function, ENTITY_TAG, NULL);
    }
    if (defines)
        define_tag(tag, keyword, brace);
}

static void bind_token(binder *b, token *t) {
    if (t->kind != TOKEN_NAME || t->plain_name || is_any(t - 1, ". ->"))
        return;
    if (t->entity) {
        t->entity->definition = t->entity->kind == ENTITY_CONSTANT ? t->definition : NULL;
    } else if (is(t, DEFER_MARKER)) {
        b->scopes.items[b->scopes.count - 1].has_defer = true;
    } else if (is_any(t, "struct union enum")) {
        bind_tag(b, t);
    } else {
        t->entity = t->word->ordinary;
        t->word->last_use = t;
    }
}

/* A name's scope starts after its declarator; if its type is inferred, after its initialiser. */
static const token *scope_start(const entity *e) {
    return (e->typed_like ? e->typed_like->last : e->last) + 1;
}

static int by_scope_start(const void *a, const void *b) {
    const token *x = scope_start(*(entity *const *)a);
    const token *y = scope_start(*(entity *const *)b);
    return (x > y) - (x < y);
}

void bind_names(function *fn) {
    entities declared = {0};
    FOR_EACH (e, fn->entities) {
        if (e->name && e->kind != ENTITY_LABEL)
            PUSH(declared, e);
    }
    if (declared.count > 1)
        qsort(declared.items, declared.count, sizeof(entity *), by_scope_start);

    binder b = {.function = fn};
    PUSH(b.scopes, ((scope){fn->first, fn->last, false}));
    size_t next = 0;
    for (token *t = fn->parameter_list; t <= fn->last; t++) {
        end_scopes_before(&b, t);
        if (t->scope_end)
            PUSH(b.scopes, ((scope){t, t->scope_end, false}));
        for (; next < declared.count && scope_start(declared.items[next]) <= t; next++)
            bring_into_scope(&b, declared.items[next]);
        bind_token(&b, t);
    }
    end_scopes_before(&b, fn->last + 1);
}
