/*
 * Declarations and parameters. libclang gives the names and the types; the tokens give the border
 * between specifiers, declarator and initialiser, so that each can be written out on its own.
 */
#include "parse/parser.h"

#define STORAGE_WORDS                                                                              \
    "typedef extern static auto register _Thread_local __thread thread_local constexpr inline "    \
    "__inline __inline__ _Noreturn __extension__"

#define OBJECT_ATTRIBUTES                                                                          \
    "cleanup section weak weakref alias visibility tls_model used retain noinit persistent "       \
    "deprecated uninitialized nonstring common nocommon always_inline noinline gnu_inline"

token *next_outer(token *t, const token *last, const char *spellings) {
    while (t <= last && !is_any(t, spellings))
        t = skip(t);
    return t;
}

static token *declarator_start(token *t, const token *name) {
    while (t < name && !is_any(t, "* (")) {
        bool takes_brackets =
            is_any(t, TYPEOF_WORDS " " ATTRIBUTE_WORDS " " ALIGNAS_WORDS " _Atomic _BitInt");
        t = skip(takes_brackets && is(t + 1, "(") ? t + 1 : t);
    }
    return t;
}

static void exclude_from_type(token *first, const token *last) {
    for (token *t = first; t <= last; t++)
        t->not_in_type = true;
}

/* In `[[ ]]`, the compilers ignore their own attributes if the prefix is missing. */
static bool is_known_attribute(token *specifier, token *name) {
    return !is(specifier, "[") || equal(attribute_name(name), "deprecated") ||
           one_of(attribute_name(attribute_start(name)), "gnu clang");
}

static void read_attributes(parser *p, entity *e, token *specifier) {
    tokens names = attributes_at(specifier);
    FOR_EACH (t, names) {
        bool aligns_object = e->kind != ENTITY_TYPEDEF && equal(attribute_name(t), "aligned");
        if (!is_known_attribute(specifier, t) ||
            (!aligns_object && !one_of(attribute_name(t), OBJECT_ATTRIBUTES)))
            continue;
        exclude_from_type(attribute_start(t), is(t + 1, "(") ? t[1].match : t);
        if (!equal(attribute_name(t), "cleanup"))
            continue;
        if (e->cleanup || t[1].match != t + 3)
            note_trouble(p, t, "a variable must have one cleanup function, given by its name");
        else
            e->cleanup = t + 2;
    }
}

/* Sorts the tokens of specifiers or a declarator into those of the type and those of the object. */
static void read_tokens(parser *p, entity *e, token *first, const token *last) {
    for (token *t = first; t <= last;
         t = t->match && t < e->name && t->match > e->name ? t + 1 : skip(t)) {
        read_attributes(p, e, t);
        if (is_any(t, ALIGNAS_WORDS " " ASM_WORDS) && is(t + 1, "(")) {
            exclude_from_type(t, t[1].match);
            e->has_asm_name |= is_any(t, ASM_WORDS);
        } else if (is_any(t, STORAGE_WORDS)) {
            t->not_in_type = true;
        }
    }
}

/* A constant that is static needs no place in the frame, and a resume cannot skip it. */
bool make_constant_static(token *first, const token *last) {
    token *constant = next_outer(first, last, "constexpr");
    if (constant > last)
        return false;
    token *automatic = next_outer(first, last, "register");
    if (automatic <= last)
        automatic->replacement = "";
    if (next_outer(first, last, "static") > last)
        constant->replacement = "static constexpr";
    return true;
}

static entity_kind kind_of(CXCursor declaration, bool is_constexpr) {
    if (declaration.kind == CXCursor_TypedefDecl)
        return ENTITY_TYPEDEF;
    if (declaration.kind == CXCursor_FunctionDecl ||
        clang_Cursor_getStorageClass(declaration) == CX_SC_Extern)
        return ENTITY_EXTERNAL;
    if (is_constexpr || clang_Cursor_getStorageClass(declaration) == CX_SC_Static)
        return ENTITY_STATIC;
    return ENTITY_VARIABLE;
}

static entity *declare(parser *p, CXCursor declaration, token *name, piece specifiers,
                       piece declarator) {
    bool is_constexpr = make_constant_static(specifiers.first, specifiers.last);
    entity *e = new_entity(p->function, kind_of(declaration, is_constexpr), name);
    if (is_async_declaration(p, declaration))
        read_async_attributes(p, declaration);
    e->first_specifier = specifiers.first;
    e->last_specifier = specifiers.last;
    e->first = declarator.first;
    e->last = declarator.last;
    e->scope_end = p->scope_end;
    e->type = object_facts_of(clang_getCursorType(declaration));
    if (name) {
        name->entity = e;
        name->claimed = true;
    }
    if (e->type.variably_modified)
        mark_typeof_evaluated(specifiers.first, specifiers.last);
    read_tokens(p, e, specifiers.first, specifiers.last);
    read_tokens(p, e, declarator.first, declarator.last);
    return e;
}

static piece between(token *first, token *last) {
    return (piece){.first = first, .last = last};
}

static node *parse_stretch(parser *p, node_kind kind, piece stretch, pieces inner) {
    nodes kids = {0};
    inner = pieces_within(inner, stretch.first, stretch.last);
    FOR_EACH (kid, inner)
        PUSH(kids, parse_expression(p, kid));
    return assemble(p, kind, stretch.first, stretch.last, kids);
}

static node *parse_declarator(parser *p, CXCursor declaration, piece specifiers, piece whole,
                              pieces inner) {
    token *name = token_at(p, clang_getCursorLocation(declaration));
    token *last = next_outer(whole.first, whole.last, "=") - 1;
    if (name < whole.first || name > last)
        note_trouble(p, whole.first, "libclang rejects the declaration");
    entity *e = declare(p, declaration, name, specifiers, between(whole.first, last));
    node *declarator = parse_stretch(p, NODE_DECLARATOR, whole, inner);
    declarator->entity = e;

    node *value = initialiser(declarator);
    if (last < whole.last && (!value || value->first != last + 2 || value->last != whole.last)) {
        note_trouble(p, last + 1, "libclang rejects the initialiser");
    } else if (value) {
        CXType type = clang_getCursorType(declaration);
        mark_initialiser(p, value, type, is_async_declaration(p, declaration));
        e->typed_like = type.kind == CXType_Auto ? value : NULL;
        if (next_outer(specifiers.first, specifiers.last, "constexpr") <= specifiers.last)
            e->constant_value = value;
    }
    return declarator;
}

static bool has_declarator(CXCursor declaration) {
    return declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_TypedefDecl ||
           declaration.kind == CXCursor_FunctionDecl;
}

node *parse_declaration(parser *p, piece source) {
    pieces shared = {0};
    collect(p, source.cursor, &shared);
    nodes kids = {0};
    piece specifiers = between(source.first, source.last - 1);
    token *next = source.first;
    bool is_first = true;
    cursors declarations = children_of(source.cursor);
    FOR_EACH (declaration, declarations) {
        if (declaration.kind == CXCursor_StaticAssert)
            collect(p, declaration, &shared);
        if (!has_declarator(declaration))
            continue;
        pieces inner = is_first ? shared : (pieces){0};
        collect(p, declaration, &inner);
        if (is_first) {
            is_first = false;
            next =
                declarator_start(source.first, token_at(p, clang_getCursorLocation(declaration)));
            specifiers.last = next - 1;
            PUSH(kids, parse_stretch(p, NODE_SPECIFIERS, specifiers, inner));
        }
        token *end = next_outer(next, source.last, ", ;");
        PUSH(kids, parse_declarator(p, declaration, specifiers, between(next, end - 1), inner));
        next = end + 1;
    }
    if (is_first)
        PUSH(kids, parse_stretch(p, NODE_SPECIFIERS, specifiers, shared));
    else if (next != source.last + 1)
        note_trouble(p, source.first, "libclang rejects the declaration");
    for (token *t = source.first; is(source.first, "__label__") && t < source.last; t++)
        t->plain_name = true;
    return assemble(p, NODE_DECLARATION, source.first, source.last, kids);
}

/* An old-style parameter is declared between the list of names and the body, or not at all. */
static entity *declare_old_style(parser *p, CXCursor parameter, token *name, token *body) {
    token *list_end = p->function->parameter_list->match;
    if (name < list_end) {
        entity *e = declare(p, parameter, name, between(name, name - 1), between(name, name));
        e->type_name = "int";
        return e;
    }
    token *start = list_end + 1;
    while (is_any(start, "( ) ["))
        start = skip(start);
    for (token *end; (end = next_outer(start, body, ";")) < name;)
        start = end + 1;
    /* The first declarator ends the specifiers, and holds the first name that is a parameter's. */
    token *first_name = start;
    while (first_name < name &&
           !(first_name->kind == TOKEN_NAME &&
             find_token(p->function->parameter_list, list_end, first_name->word->text)))
        first_name++;
    piece specifiers = between(start, declarator_start(start, first_name) - 1);
    token *first = specifiers.last + 1;
    for (token *end; (end = next_outer(first, body, ", ;")) < name;)
        first = end + 1;
    return declare(p, parameter, name, specifiers,
                   between(first, next_outer(first, body, ", ;") - 1));
}

/* libclang gives the type as it is written. */
static void adjust(entity *parameter, CXType type) {
    if (parameter->type.shape != SHAPE_ARRAY && parameter->type.shape != SHAPE_FUNCTION)
        return;
    CXType element = clang_getArrayElementType(clang_getCanonicalType(type));
    token *bracket = parameter->name ? skip_attributes(parameter->name + 1) : NULL;
    parameter->type = (type_facts){.shape = SHAPE_POINTER,
                                   .is_const = bracket && is(bracket, "[") &&
                                               find_token(bracket, bracket->match, "const"),
                                   .variably_modified = facts_of(element).variably_modified,
                                   .is_va_list = parameter->type.is_va_list,
                                   .is_adjusted = true,
                                   .size = sizeof(void *),
                                   .alignment = _Alignof(void *)};
}

void parse_parameters(parser *p, token *body) {
    function *fn = p->function;
    token *next = fn->parameter_list + 1;
    int count = clang_Cursor_getNumArguments(p->function_cursor);
    for (int i = 0; i < count; i++) {
        CXCursor parameter = clang_Cursor_getArgument(p->function_cursor, (unsigned)i);
        token *last = next_outer(next, fn->parameter_list->match - 1, ",") - 1;
        token *name = token_at(p, clang_getCursorLocation(parameter));
        if (!is(name, take_string(clang_getCursorSpelling(parameter))))
            name = NULL;
        entity *e;
        if (name && next == last) {
            fn->is_old_style = true;
            e = next->entity = declare_old_style(p, parameter, name, body);
            next->claimed = true;
        } else {
            token *start = name ? declarator_start(next, name) : last + 1;
            e = declare(p, parameter, name, between(next, start - 1), between(start, last));
        }
        pieces ignored = {0};
        collect(p, parameter, &ignored);
        e->is_parameter = true;
        adjust(e, clang_getCursorType(parameter));
        PUSH(fn->parameters, e);
        next = last + 2;
    }
}
