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

static void mark_attribute_names(token *specifier) {
    tokens names = attributes_at(specifier);
    FOR_EACH (t, names) {
        t->plain_name = attribute_start(t)->plain_name = true;
        if (is(t + 1, "(") && one_of(attribute_name(t), "format mode access"))
            t[2].plain_name = true;
    }
}

void mark_tokens(function *fn) {
    const token *unevaluated_end = fn->first - 1;
    for (token *t = fn->first; t <= fn->last; t++) {
        if (t > unevaluated_end && is(t - 1, "[") && is(t, "["))
            unevaluated_end = t->match;
        t->unevaluated = t <= unevaluated_end;
        mark_attribute_names(t);
        if (t->kind == TOKEN_NAME && is(t + 1, "(") && !t->unevaluated &&
            has_unevaluated_operand(t))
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
    /* The functions that the `cleanup` attributes so far name. Lowering calls them at the end. */
    tokens cleanups;
} scope;

typedef struct binder {
    parser *parser;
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
    FOR_EACH (cleanup, current->cleanups)
        e->hides_from_defer |= cleanup->word == e->name->word && e->kind != ENTITY_TAG;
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
    bool defines = is(brace, "{") && !brace->repeats;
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

/* Two definitions with the same words are the same only if those words still mean the same. */
static void check_repeated_word(binder *b, const token *t) {
    const entity *e = is_any(t - 1, "struct union enum") ? t->word->tag : t->word->ordinary;
    if (!e || e->name < t->repeats || (e->definition && e->definition->first <= t->repeats) ||
        (e->name->definition && e->name->definition->first <= t->repeats))
        return;
    bool is_member = e->kind != ENTITY_TAG && is_any(t + 1, "; , [ :") && !is_any(t - 1, "( [ = :");
    if (!is_member)
        note_trouble(b->parser, t,
                     "the tag is defined again with the same words, but this one "
                     "has a new meaning");
}

/* A local that is in the frame has lost the attributes of its declaration. */
static void check_attribute_query(binder *b, const token *t) {
    const entity *e = t[2].word->ordinary;
    if (e && e->kind == ENTITY_VARIABLE && b->function->is_async)
        note_trouble(b->parser, t, "it asks for the attributes of a variable that may move");
}

static void bind_token(binder *b, token *t) {
    if (t->kind != TOKEN_NAME || t->plain_name || is_any(t - 1, ". ->"))
        return;
    if (is(t, "__builtin_has_attribute"))
        check_attribute_query(b, t);
    if (t[-2].plain_name && is(t - 1, "(") && equal(attribute_name(t - 2), "cleanup"))
        PUSH(b->scopes.items[b->scopes.count - 1].cleanups, t);
    if (t->repeats) {
        check_repeated_word(b, t);
    } else if (t->entity) {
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

void bind_names(parser *p) {
    function *fn = p->function;
    entities declared = {0};
    FOR_EACH (e, fn->entities) {
        if (e->name && e->kind != ENTITY_LABEL)
            PUSH(declared, e);
    }
    if (declared.count > 1)
        qsort(declared.items, declared.count, sizeof(entity *), by_scope_start);

    binder b = {.parser = p, .function = fn};
    PUSH(b.scopes, ((scope){.first = fn->first, .last = fn->last}));
    size_t next = 0;
    for (token *t = fn->parameter_list; t <= fn->last; t++) {
        end_scopes_before(&b, t);
        if (t->scope_end)
            PUSH(b.scopes, ((scope){.first = t, .last = t->scope_end}));
        for (; next < declared.count && scope_start(declared.items[next]) <= t; next++)
            bring_into_scope(&b, declared.items[next]);
        bind_token(&b, t);
    }
    end_scopes_before(&b, fn->last + 1);
}
