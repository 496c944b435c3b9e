#include "parse/parser.h"

#include "message.h"

static void mark_unevaluated(token *first, const token *last) {
    for (token *t = first; t <= last; t++)
        t->unevaluated = true;
}

static bool is_constant_size(CXCursor cursor) {
    CXEvalResult value = clang_Cursor_Evaluate(cursor);
    if (value)
        clang_EvalResult_dispose(value);
    return value != NULL;
}

static token *next_comma(token *t) {
    while (!is_any(t, ", )") && t->kind != TOKEN_EDGE)
        t = skip(t);
    return t;
}

static node_kind unary_kind(piece source, piece inner) {
    const token *sign = inner.first == source.first ? source.last : source.first;
    if (is_any(sign, "++ --"))
        return NODE_ASSIGNMENT;
    if (is_any(sign, "__extension__ " AWAIT_MARKER))
        return NODE_WRAPPER;
    if (is_any(sign, "__real__ __real __imag__ __imag"))
        return NODE_MEMBER;
    return is(sign, "&") ? NODE_ADDRESS : is(sign, "*") ? NODE_DEREFERENCE : NODE_OPERATION;
}

static node_kind binary_kind(const token *sign) {
    if (is_any(sign, "&& ||"))
        return NODE_LOGICAL;
    return is(sign, "=") ? NODE_ASSIGNMENT : is(sign, ",") ? NODE_COMMA : NODE_OPERATION;
}

/* libclang has no cursor kind for these, so their tokens tell. */
static node_kind unexposed_kind(piece source, pieces inner) {
    const token *first = source.first;
    if (inner.count == 2 && is(inner.items[0].last + 1, "?") && is(inner.items[0].last + 2, ":"))
        return NODE_CONDITIONAL;
    if (inner.count > 0 && (is_any(first, ". [") || is(first + 1, ":")))
        return NODE_DESIGNATION;
    if (is(first, "__builtin_choose_expr") && inner.count == 3)
        return NODE_SELECTION;
    if (is(first, "__builtin_types_compatible_p") || first == source.last)
        return NODE_CONSTANT;
    if (is_any(first, "__builtin_offsetof __builtin_shufflevector __builtin_convertvector") ||
        starts_with(first->word->text, "__atomic_") ||
        starts_with(first->word->text, "__c11_atomic_"))
        return NODE_OPERATION;
    return NODE_UNKNOWN;
}

static node_kind with_count(pieces inner, size_t count, node_kind kind) {
    return inner.count == count ? kind : NODE_UNKNOWN;
}

/* Such a literal is an object that never moves, as a string is. */
static bool is_lasting_literal(piece source) {
    const token *end = source.first->match;
    return source.cursor.kind == CXCursor_CompoundLiteralExpr &&
           next_outer(source.first + 1, end, LASTING_WORDS) <= end;
}

static node_kind kind_of(piece source, pieces inner) {
    if (is_lasting_literal(source))
        return NODE_CONSTANT;
    switch (source.cursor.kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_FloatingLiteral:
    case CXCursor_ImaginaryLiteral:
    case CXCursor_StringLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_CXXNullPtrLiteralExpr:
    case CXCursor_AddrLabelExpr:
        return NODE_CONSTANT;
    case CXCursor_UnaryExpr:
        return is_constant_size(source.cursor) ? NODE_CONSTANT : NODE_UNKNOWN;
    case CXCursor_DeclRefExpr:
        return NODE_NAME;
    case CXCursor_UnexposedExpr:
        return unexposed_kind(source, inner);
    case CXCursor_InitListExpr:
        return NODE_LIST;
    default:
        break;
    }
    if (inner.count == 0)
        return NODE_UNKNOWN;
    switch (source.cursor.kind) {
    case CXCursor_ParenExpr:
        return with_count(inner, 1, NODE_WRAPPER);
    case CXCursor_UnaryOperator:
        return with_count(inner, 1, unary_kind(source, inner.items[0]));
    case CXCursor_BinaryOperator:
        return with_count(inner, 2, binary_kind(inner.items[0].last + 1));
    case CXCursor_CompoundAssignOperator:
        return with_count(inner, 2, NODE_ASSIGNMENT);
    case CXCursor_ConditionalOperator:
        return with_count(inner, 3, NODE_CONDITIONAL);
    case CXCursor_MemberRefExpr:
        return with_count(inner, 1, is(source.last - 1, ".") ? NODE_MEMBER : NODE_DEREFERENCE);
    case CXCursor_ArraySubscriptExpr:
        return with_count(inner, 2, NODE_SUBSCRIPT);
    case CXCursor_CallExpr:
        return NODE_CALL;
    case CXCursor_CStyleCastExpr:
        return NODE_CAST;
    case CXCursor_CompoundLiteralExpr:
        return NODE_LITERAL;
    case CXCursor_GenericSelectionExpr:
        return is_like_first_argument(source.first) ? NODE_OPERATION : NODE_SELECTION;
    case CXCursor_StmtExpr:
        return with_count(inner, 1, NODE_STATEMENT_EXPRESSION);
    default:
        return NODE_UNKNOWN;
    }
}

static bool is_constexpr_number(const parser *p, const node *e, CXCursor declaration) {
    if (declaration.kind != CXCursor_VarDecl || !e->type.is_const ||
        (e->type.shape != SHAPE_INTEGER && e->type.shape != SHAPE_FLOATING))
        return false;
    token *name = token_at(p, clang_getCursorLocation(declaration));
    return next_outer(declaration_start(name), name - 1, "constexpr") < name;
}

static bool is_constant(const parser *p, const node *e, CXCursor cursor) {
    switch (e->kind) {
    case NODE_CONSTANT:
        return cursor.kind != CXCursor_CompoundLiteralExpr;
    case NODE_NAME: {
        CXCursor declared = clang_getCursorReferenced(cursor);
        return declared.kind == CXCursor_EnumConstantDecl ||
               declared.kind == CXCursor_FunctionDecl || is_constexpr_number(p, e, declared);
    }
    case NODE_OPERATION:
        if (strstr(e->first->word->text, "_atomic_") || is_like_first_argument(e->first))
            return false;
        break;
    case NODE_WRAPPER:
    case NODE_CAST:
    case NODE_LOGICAL:
    case NODE_CONDITIONAL:
    case NODE_SELECTION:
        break;
    default:
        return false;
    }
    FOR_EACH (part, e->parts) {
        if (is_operand(part) && !part->is_constant && !part->first->unevaluated)
            return false;
    }
    return true;
}

static bool is_bit_field(const node *e, CXCursor cursor) {
    if (cursor.kind == CXCursor_MemberRefExpr)
        return clang_Cursor_isBitField(clang_getCursorReferenced(cursor));
    if (e->kind == NODE_STATEMENT_EXPRESSION)
        return value_statement(e) && operand(value_statement(e), 0)->is_bit_field;
    if (e->kind == NODE_WRAPPER || e->kind == NODE_ASSIGNMENT)
        return operand(e, 0)->is_bit_field;
    FOR_EACH (part, e->parts) {
        if (part->is_bit_field && (e->kind == NODE_COMMA || e->kind == NODE_SELECTION))
            return e->type.shape == SHAPE_INTEGER;
    }
    return false;
}

static bool any_async(const node *e, size_t from) {
    size_t index = 0;
    FOR_EACH (part, e->parts) {
        if (is_operand(part) && index++ >= from && part->is_async)
            return true;
    }
    return false;
}

static bool is_async_value(const parser *p, const node *e, CXCursor cursor) {
    if (cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_MemberRefExpr)
        return is_async_declaration(p, clang_getCursorReferenced(cursor));
    switch (e->kind) {
    case NODE_CAST:
        return is(e->first + 1, ASYNC_MARKER) || is_async_type(clang_getCursorType(cursor));
    case NODE_CALL:
    case NODE_LITERAL:
        return is_async_type(clang_getCursorType(cursor));
    case NODE_WRAPPER:
    case NODE_ADDRESS:
    case NODE_DEREFERENCE:
    case NODE_SUBSCRIPT:
    case NODE_LIST:
    case NODE_DESIGNATION:
        return any_async(e, 0);
    case NODE_CONDITIONAL:
        return any_async(e, operand(e, 2) ? 1 : 0);
    case NODE_COMMA:
    case NODE_SELECTION:
        return any_async(e, 1);
    case NODE_ASSIGNMENT:
        return operand(e, 0)->is_async;
    default:
        return false;
    }
}

/* In `await a()->b()[i]` the await is for the last async call, or failing that the last call. */
static node *awaited_call(node *e) {
    node *last_call = NULL;
    for (;; e = operand(e, 0)) {
        if (e->kind == NODE_CALL && !e->is_claimed) {
            if (operand(e, 0)->is_async)
                return e;
            last_call = last_call ? last_call : e;
        }
        bool is_postfix =
            operand(e, 0) && operand(e, 0)->first == e->first &&
            (e->kind == NODE_CALL || e->kind == NODE_MEMBER || e->kind == NODE_DEREFERENCE ||
             e->kind == NODE_SUBSCRIPT || (e->kind == NODE_ASSIGNMENT && !operand(e, 1)));
        if (!is_postfix && (e->kind != NODE_WRAPPER || e->first->is_marker))
            return last_call;
    }
}

static void claim_call(const parser *p, node *wrapper) {
    bool is_keyword = is(wrapper->first, AWAIT_MARKER);
    if (!is_keyword && !is(wrapper->first - 1, MACRO_AWAIT_MARKER))
        return;
    node *call = awaited_call(operand(wrapper, 0));
    wrapper->first->claimed = true;
    if (call) {
        call->is_claimed = true;
        call->await = is_keyword && !wrapper->first->unevaluated ? wrapper->first : NULL;
    } else if (is_keyword && !p->trouble) {
        report_error(wrapper->first, "'await' must be followed by a call",
                     "put it directly before the call: '(long)await f()', 'c ? await f() : 0'");
    }
}

/* A capture is `(weft__capture_begin(), (void)(CALL), weft__capture_end(TEXT))`. */
static node *as_capture(parser *p, node *wrapper) {
    const node *whole = operand(wrapper, 0);
    if (!is(wrapper->first + 1, "weft__capture_begin") || whole->kind != NODE_COMMA ||
        operand(whole, 0)->kind != NODE_COMMA)
        return wrapper;
    node *cast = operand(operand(whole, 0), 1);
    if (cast->kind != NODE_CAST)
        return wrapper;
    nodes call = {0};
    PUSH(call, last_operand(cast));
    node *capture = assemble(p, NODE_CAPTURE, wrapper->first, wrapper->last, call);
    capture->type = wrapper->type;
    unwrap(call.items[0])->is_claimed = true;
    return capture;
}

static void declare_literal(parser *p, node *literal, CXType type) {
    entity *object = new_entity(p->function, ENTITY_VARIABLE, NULL);
    object->role = "literal";
    object->first = literal->first + 1;
    object->last = literal->first->match - 1;
    object->type = object_facts_of(type);
    object->scope_end = p->scope_end;
    token *storage = next_outer(object->first, object->last, "register");
    storage->not_in_type = storage <= object->last;
    literal->entity = object;
    literal->first->opens = literal;
    mark_initialiser(p, last_operand(literal), type, is_async_type(type));
}

/* The linker may put another definition in the place of one that is not static. */
static const token *static_definition(const parser *p, CXCursor name) {
    CXCursor definition = clang_getCursorDefinition(name);
    bool is_static = definition.kind == CXCursor_FunctionDecl &&
                     clang_getCursorLinkage(definition) == CXLinkage_Internal;
    return is_static ? token_at(p, clang_getCursorLocation(definition)) : NULL;
}

static node *finish(parser *p, node *e, CXCursor cursor) {
    CXType type = clang_getCursorType(cursor);
    if (type.kind == CXType_Dependent)
        note_trouble(p, e->first, "it depends on a declaration that libclang rejects");
    e->type = facts_of(type);
    if (e->type.variably_modified && (e->kind == NODE_CAST || e->kind == NODE_LITERAL))
        mark_typeof_evaluated(e->first, e->first->match);
    if (e->kind == NODE_UNKNOWN)
        mark_typeof_evaluated(e->first, e->last);
    e->is_bit_field = is_bit_field(e, cursor);
    e->is_constant = is_constant(p, e, cursor);
    e->is_async = is_async_value(p, e, cursor);
    switch (e->kind) {
    case NODE_NAME:
        e->first->claimed = true;
        e->static_definition = static_definition(p, cursor);
        break;
    case NODE_WRAPPER:
        claim_call(p, e);
        return as_capture(p, e);
    case NODE_CALL:
        mark_arguments(p, cursor, e);
        e->type.name = operand(e, 0)->is_async ? integer_type_name(type) : NULL;
        break;
    case NODE_OPERATION:
        if (cursor.kind == CXCursor_GenericSelectionExpr && e->type.shape == SHAPE_ARRAY)
            note_trouble(p, e->first, "the built-in takes a pointer, and this is an array");
        break;
    case NODE_ASSIGNMENT:
        last_operand(e)->to_plain = !e->is_async;
        break;
    case NODE_LITERAL:
        declare_literal(p, e, type);
        break;
    case NODE_STATEMENT_EXPRESSION:
        e->first->opens = e;
        break;
    default:
        break;
    }
    return e;
}

/* Implicit conversions have no tokens, so they get no node. */
static bool is_implicit(piece source, pieces inner) {
    return inner.count == 1 && inner.items[0].first == source.first &&
           inner.items[0].last == source.last;
}

static pieces inner_pieces(parser *p, piece source) {
    pieces all = {0};
    collect(p, source.cursor, &all);
    /* The stand-in for a built-in may have operands of its own before the arguments. */
    bool is_stand_in =
        source.cursor.kind == CXCursor_GenericSelectionExpr && is_like_first_argument(source.first);
    return pieces_within(all, source.first + (is_stand_in ? 2 : 0), source.last);
}

/* A `_Generic` may choose by the name of a type, which must count as its first operand all the
 * same. Returns the pieces that are left to parse. */
static pieces read_choice(parser *p, piece generic, pieces inner, nodes *kids) {
    token *first = generic.first + 2;
    token *last = next_comma(first) - 1;
    mark_unevaluated(first, last);
    if (inner.items[0].first == first)
        return inner;
    PUSH(*kids, assemble(p, NODE_CONSTANT, first, last, (nodes){0}));
    return pieces_within(inner, last + 1, generic.last);
}

node *parse_expression(parser *p, piece source) {
    nodes kids = {0};
    if (p->depth >= MOST_NESTING) {
        note_trouble(p, source.first, NULL);
        return assemble(p, NODE_UNKNOWN, source.first, source.last, kids);
    }
    pieces inner = inner_pieces(p, source);
    CXCursor conversion = clang_getNullCursor();
    while (is_implicit(source, inner)) {
        conversion = source.cursor;
        source = inner.items[0];
        inner = inner_pieces(p, source);
    }

    node_kind kind = kind_of(source, inner);
    if (kind == NODE_CONSTANT && source.cursor.kind == CXCursor_UnaryExpr)
        mark_unevaluated(source.first + 1, source.last);
    if (source.cursor.kind == CXCursor_GenericSelectionExpr && kind == NODE_SELECTION)
        inner = read_choice(p, source, inner, &kids);
    if (is_lasting_literal(source))
        make_constant_static(source.first + 1, source.first->match);
    p->depth++;
    FOR_EACH (kid, inner) {
        bool is_statement = clang_isStatement(kid.cursor.kind);
        PUSH(kids, is_statement ? parse_statement(p, kid) : parse_expression(p, kid));
    }
    p->depth--;

    node *e = finish(p, assemble(p, kind, source.first, source.last, kids), source.cursor);
    e->decays = e->type.shape == SHAPE_ARRAY && !clang_Cursor_isNull(conversion) &&
                facts_of(clang_getCursorType(conversion)).shape == SHAPE_POINTER;
    return e;
}
