/*
 * In C23, a tag that is defined again with the same members is the same type. Only the newest
 * libclang knows that, and a definition that moves to file scope gets a new tag, which would make
 * it another type. So the repeat loses its members, and names the earlier definition.
 */
#include "parse/parser.h"

typedef struct declared_tag {
    token *keyword;
    const word *name;
    /* The end of its definition, or NULL if it is only declared. */
    const token *last;
    const token *scope_end;
} declared_tag;

typedef LIST(declared_tag) declared_tags;

/* The brace that opens the members of the tag at `keyword`, or NULL. */
static token *members_of(token *keyword) {
    token *t = skip_attributes(keyword + 1);
    t += t->kind == TOKEN_NAME;
    if (is(keyword, "enum") && is(t, ":")) {
        for (t++; t->kind == TOKEN_NAME;)
            t++;
    }
    return is(t, "{") ? t : NULL;
}

static const declared_tag *find_in_scope(const declared_tags *tags, const token *name) {
    for (size_t i = tags->count; i-- > 0;) {
        if (tags->items[i].name == name->word && tags->items[i].scope_end > name)
            return &tags->items[i];
    }
    return NULL;
}

static bool is_same(const declared_tag *earlier, const declared_tag *later) {
    if (!earlier->last || earlier->last - earlier->keyword != later->last - later->keyword)
        return false;
    for (ptrdiff_t i = 0; i <= later->last - later->keyword; i++) {
        if (earlier->keyword[i].word != later->keyword[i].word)
            return false;
    }
    return true;
}

static void merge(const declared_tag *earlier, const declared_tag *later) {
    token *keyword = later->keyword;
    const token *name = skip_attributes(keyword + 1);
    /* `struct s;` would declare a new type. */
    bool is_alone = is_any(keyword - 1, "; { }") && is(later->last + 1, ";");
    for (token *t = keyword; t <= later->last; t++) {
        if (!is_alone && (t == keyword || t == name))
            continue;
        t->repeats = earlier->keyword;
        t->stand_in = t->replacement = t == keyword ? "_Static_assert(1, \"\")" : "";
    }
}

/* Returns the last token that it has dealt with. */
static token *visit_tag(declared_tags *tags, token *keyword, const token *scope_end) {
    token *name = skip_attributes(keyword + 1);
    token *brace = members_of(keyword);
    bool is_forward = is(name + 1, ";") && is_any(keyword - 1, "; { }");
    if (name->kind != TOKEN_NAME || (!brace && !is_forward))
        return keyword;
    token *last = brace ? brace->match : NULL;
    while (last && is_any(last + 1, ATTRIBUTE_WORDS) && is(last + 2, "("))
        last = last[2].match;
    declared_tag tag = {keyword, name->word, last, scope_end};
    const declared_tag *earlier = find_in_scope(tags, name);
    if (last && earlier && is_same(earlier, &tag)) {
        merge(earlier, &tag);
        return last;
    }
    if (last || !earlier || earlier->scope_end != scope_end)
        PUSH(*tags, tag);
    return keyword;
}

/* Any pair of brackets counts as a scope, except the braces round members. */
static void visit(declared_tags *tags, token *first, const token *end, const token *scope_end) {
    const token *members = NULL;
    for (token *t = first; t < end; t = skip(t)) {
        if (t->match && t->match > t) {
            visit(tags, t + 1, t->match, t == members ? scope_end : t->match);
        } else if (t->kind == TOKEN_NAME && is_any(t, "struct union enum")) {
            members = members_of(t);
            t = visit_tag(tags, t, scope_end);
        }
    }
}

void merge_repeated_definitions(const expansion *source) {
    visit(&(declared_tags){0}, source->first, source->last, source->last);
}
