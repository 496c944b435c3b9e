#include "parse/parser.h"

static pieces statement_children(parser *p, piece source) {
    pieces found = {0};
    collect(p, source.cursor, &found);
    return found;
}

/* libclang leaves the semicolon out of a statement that ends with an expression or a word. */
static token *with_semicolon(parser *p, token *last) {
    if (is(last + 1, ";"))
        return last + 1;
    note_trouble(p, last, "the statement does not end where libclang says");
    return last;
}

static entity *label_named(parser *p, token *name) {
    name->plain_name = true;
    if (!name->entity)
        name->entity = new_entity(p->function, ENTITY_LABEL, name);
    return name->entity;
}

static bool is_label(CXCursor cursor) {
    return cursor.kind == CXCursor_LabelStmt || cursor.kind == CXCursor_CaseStmt ||
           cursor.kind == CXCursor_DefaultStmt;
}

/* Adds a statement to a block's items, with each of its labels as an item of its own. */
static void add_items(parser *p, piece source, nodes *items) {
    while (is_label(source.cursor)) {
        pieces inner = statement_children(p, source);
        if (inner.count == 0) {
            note_trouble(p, source.first, "the label marks no statement");
            return;
        }
        piece marked = inner.items[--inner.count];
        token *colon = inner.count > 0 ? inner.items[inner.count - 1].last + 1 : source.first + 1;
        if (skip_attributes(colon + 1) <= marked.first && marked.cursor.kind != CXCursor_DeclStmt &&
            source.cursor.kind == CXCursor_LabelStmt)
            colon = skip_attributes(colon + 1) - 1;
        nodes values = {0};
        FOR_EACH (value, inner)
            PUSH(values, parse_expression(p, value));
        bool is_named = source.cursor.kind == CXCursor_LabelStmt;
        node *label = assemble(p, is_named ? NODE_LABEL : NODE_CASE, source.first, colon, values);
        if (is_named)
            label->entity = label_named(p, source.first);
        source.first->claimed = true;
        PUSH(*items, label);
        /* A label at the end of a block marks a statement that has no tokens. */
        if (marked.last <= colon || is(colon + 1, "}"))
            return;
        source = marked;
        if (source.cursor.kind == CXCursor_DeclStmt)
            source.first = colon + 1;
    }
    PUSH(*items, parse_statement(p, source));
}

static node *parse_block(parser *p, piece source) {
    token *outer_end = p->scope_end;
    p->scope_end = source.first->scope_end = source.last;
    nodes items = {0};
    pieces inner = statement_children(p, source);
    token *next = source.first + 1;
    FOR_EACH (item, inner) {
        /* `__extension__` and attributes before a declaration are not in its extent. */
        token *start = skip_attributes(next);
        while (is(start, "__extension__") && start < item.first)
            start = skip_attributes(start + 1);
        if (start < item.first)
            note_trouble(p, start, "libclang rejects the statement");
        else if (item.cursor.kind == CXCursor_DeclStmt)
            item.first = next;
        add_items(p, item, &items);
        next = items.count > 0 ? items.items[items.count - 1]->last + 1 : next;
    }
    if (next != source.last)
        note_trouble(p, next, "libclang rejects the statement");
    p->scope_end = outer_end;
    return assemble(p, NODE_BLOCK, source.first, source.last, items);
}

/* The body of an `if`, a loop, a switch or a defer. */
static node *parse_body(parser *p, piece source) {
    if (!is_label(source.cursor))
        return parse_statement(p, source);
    nodes items = {0};
    add_items(p, source, &items);
    node *block = new_block(source.first, items);
    block->last = items.count > 0 ? items.items[items.count - 1]->last : source.last;
    return block;
}

static node *empty_before(token *t) {
    node *empty = new_node(NODE_EMPTY, t);
    empty->last = t - 1;
    return empty;
}

static node *parse_for(parser *p, piece source, pieces inner) {
    token *outer_end = p->scope_end;
    p->scope_end = source.first->scope_end = source.last;
    nodes kids = {0};
    token *start = source.first + 2;
    size_t next = 0;
    for (int clause = 0; clause < 3; clause++) {
        token *end = start;
        while (!is_any(end, "; )") && end < source.last)
            end = skip(end);
        if (end == start || next + 1 >= inner.count) {
            PUSH(kids, empty_before(start));
        } else if (inner.items[next].cursor.kind == CXCursor_DeclStmt) {
            PUSH(kids, parse_declaration(p, (piece){inner.items[next++].cursor, start, end}));
        } else {
            PUSH(kids, parse_expression(p, inner.items[next++]));
        }
        if (kids.items[clause]->last < end - 1)
            note_trouble(p, start, "libclang rejects the loop's header");
        start = end + 1;
    }
    PUSH(kids, parse_body(p, inner.items[inner.count - 1]));
    p->scope_end = outer_end;
    return assemble(p, NODE_FOR, source.first, source.last, kids);
}

/* An `if`, a `switch`, a `while` or a `do`. */
static node *parse_guarded(parser *p, node_kind kind, piece source, pieces inner) {
    nodes kids = {0};
    size_t condition = kind == NODE_DO ? 1 : 0;
    token *outer_end = p->scope_end;
    p->scope_end = source.first->scope_end = source.last;
    for (size_t i = 0; i < inner.count; i++) {
        piece kid = inner.items[i];
        PUSH(kids, i == condition ? parse_expression(p, kid) : parse_body(p, kid));
        if (i == condition && kid.first[-1].match != kid.last + 1)
            note_trouble(p, source.first, "libclang rejects the condition");
    }
    p->scope_end = outer_end;
    token *last = kind == NODE_DO ? with_semicolon(p, source.last) : source.last;
    return assemble(p, kind, source.first, last, kids);
}

static node *parse_simple(parser *p, node_kind kind, piece source, pieces inner) {
    nodes kids = {0};
    inner = pieces_within(inner, source.first, source.last);
    FOR_EACH (kid, inner)
        PUSH(kids, parse_expression(p, kid));
    node *statement = assemble(p, kind, source.first, with_semicolon(p, source.last), kids);
    source.first->claimed = true;
    source.first->opens = statement;
    return statement;
}

static node *parse_goto(parser *p, piece source, pieces inner) {
    node *jump = parse_simple(p, NODE_JUMP, source, inner);
    cursors reference = children_of(source.cursor);
    if (reference.count == 1) {
        CXCursor label = clang_getCursorReferenced(reference.items[0]);
        jump->entity = label_named(p, token_at(p, clang_getCursorLocation(label)));
    }
    if (!jump->entity || jump->entity->name->word != source.last->word)
        note_trouble(p, source.first, "the label is not defined");
    return jump;
}

static node *parse_asm(parser *p, piece source, pieces inner) {
    token *first = source.last->match ? source.last->match + 1 : source.last;
    for (token *t = first; t < source.last; t = skip(t)) {
        if (is(t, "["))
            t[1].plain_name = true;
    }
    return parse_simple(p, NODE_ASM, source, inner);
}

static node *parse_return(parser *p, piece source, pieces inner) {
    node *statement = parse_simple(p, NODE_RETURN, source, inner);
    if (operand(statement, 0))
        operand(statement, 0)->to_plain =
            !is_async_type(clang_getCursorResultType(p->function_cursor));
    return statement;
}

static node *parse_compound(parser *p, piece source, pieces inner) {
    nodes kids = {0};
    switch (source.cursor.kind) {
    case CXCursor_IfStmt:
        return parse_guarded(p, NODE_IF, source, inner);
    case CXCursor_SwitchStmt:
        return parse_guarded(p, NODE_SWITCH, source, inner);
    case CXCursor_DoStmt:
        return parse_guarded(p, NODE_DO, source, inner);
    case CXCursor_ForStmt:
        return parse_for(p, source, inner);
    case CXCursor_WhileStmt:
        if (!source.first->is_marker)
            return parse_guarded(p, NODE_WHILE, source, inner);
        source.first->claimed = true;
        PUSH(kids, parse_body(p, inner.items[1]));
        return source.first->opens = assemble(p, NODE_DEFER, source.first, source.last, kids);
    default:
        return NULL;
    }
}

static node *parse_by_kind(parser *p, piece source) {
    nodes kids = {0};
    if (clang_isExpression(source.cursor.kind)) {
        PUSH(kids, parse_expression(p, source));
        return assemble(p, NODE_EXPRESSION, source.first, with_semicolon(p, source.last), kids);
    }
    if (source.cursor.kind == CXCursor_CompoundStmt)
        return parse_block(p, source);
    if (source.cursor.kind == CXCursor_DeclStmt)
        return parse_declaration(p, source);

    pieces inner = statement_children(p, source);
    switch (source.cursor.kind) {
    case CXCursor_NullStmt:
        return assemble(p, NODE_EMPTY, source.last, source.last, kids);
    case CXCursor_GotoStmt:
        return parse_goto(p, source, inner);
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        if (!is(source.first + 1, ";"))
            note_trouble(p, source.first, "it names a loop");
        return parse_simple(p, NODE_JUMP, source, inner);
    case CXCursor_ReturnStmt:
        return parse_return(p, source, inner);
    case CXCursor_GCCAsmStmt:
        return parse_asm(p, source, inner);
    case CXCursor_IndirectGotoStmt:
        return parse_simple(p, NODE_UNKNOWN, source, inner);
    case CXCursor_UnexposedStmt:
        return inner.count == 1 ? parse_body(p, inner.items[0]) : NULL;
    default:
        return inner.count >= (source.cursor.kind == CXCursor_ForStmt ? 1U : 2U)
                   ? parse_compound(p, source, inner)
                   : NULL;
    }
}

node *parse_statement(parser *p, piece source) {
    bool too_deep = p->depth >= MOST_NESTING;
    p->depth++;
    node *statement = too_deep ? NULL : parse_by_kind(p, source);
    p->depth--;
    if (!statement) {
        note_trouble(p, source.first, too_deep ? NULL : "it is a kind of statement that is not C");
        return assemble(p, NODE_UNKNOWN, source.first, source.last, (nodes){0});
    }
    /* A statement's attributes are dropped: they are hints that moved code may not satisfy. */
    statement->first = source.first < statement->first ? source.first : statement->first;
    return statement;
}
