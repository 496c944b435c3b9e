/*
 * `async` belongs to declarations, not to types, so libclang sees no conversion when an async
 * function goes into a plain pointer. These functions find the declaration that a value goes to.
 * Where they cannot tell, they mark nothing: the run-time checks are still there.
 */
#include "parse/parser.h"

/* The parameters that a function, or the declaration of a pointer to one, spells out. */
static cursors parameters_of(CXCursor declaration) {
    cursors found = {0};
    cursors children = children_of(declaration);
    FOR_EACH (child, children) {
        if (child.kind == CXCursor_ParmDecl)
            PUSH(found, child);
    }
    FOR_EACH (child, children) {
        if (found.count == 0 && child.kind == CXCursor_TypeRef &&
            clang_getCursorReferenced(child).kind == CXCursor_TypedefDecl)
            found = parameters_of(clang_getCursorReferenced(child));
    }
    return found;
}

void mark_arguments(const parser *p, CXCursor call, const node *built) {
    nodes all = operands(built);
    for (size_t i = 1; i < all.count; i++) {
        CXCursor callee = all.items[i]->is_async ? clang_getCursorReferenced(call) : call;
        if (!clang_isDeclaration(callee.kind))
            continue;
        if (callee.kind == CXCursor_FunctionDecl) {
            CXCursor parameter = clang_Cursor_getArgument(callee, (unsigned)i - 1);
            all.items[i]->to_plain =
                parameter.kind == CXCursor_ParmDecl && !is_async_declaration(p, parameter);
            continue;
        }
        cursors parameters = parameters_of(callee);
        all.items[i]->to_plain =
            i <= parameters.count && !is_async_declaration(p, parameters.items[i - 1]);
    }
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData list) {
    bool is_padding =
        clang_Cursor_isBitField(field) && equal(take_string(clang_getCursorSpelling(field)), "");
    if (!is_padding)
        PUSH(*(cursors *)list, field);
    return CXVisit_Continue;
}

static cursors fields_of(CXType type) {
    cursors fields = {0};
    if (facts_of(type).shape == SHAPE_RECORD)
        clang_Type_visitFields(clang_getCanonicalType(type), add_field, &fields);
    return fields;
}

/* The object that an initialiser is for. */
typedef struct target {
    CXType type;
    bool is_async;
    /* Which member it is of the object round it. */
    size_t index;
} target;

static bool step_in(const parser *p, target *object, size_t index) {
    cursors fields = fields_of(object->type);
    object->index = index;
    if (facts_of(object->type).shape == SHAPE_ARRAY) {
        object->type = clang_getArrayElementType(clang_getCanonicalType(object->type));
    } else if (index < fields.count) {
        object->type = clang_getCursorType(fields.items[index]);
        object->is_async = is_async_declaration(p, fields.items[index]);
    } else {
        return false;
    }
    return true;
}

static bool follow_designator(const parser *p, target *object, const token *designator) {
    if (is(designator, "["))
        return step_in(p, object, 0);
    cursors fields = fields_of(object->type);
    for (size_t i = 0; i < fields.count; i++) {
        if (is(designator + 1, take_string(clang_getCursorSpelling(fields.items[i]))))
            return step_in(p, object, i);
    }
    return false;
}

static void mark_list(const parser *p, const node *list, target whole) {
    size_t next = 0;
    /* After braces are left out or a designator goes deep, positions no longer count members. */
    bool lost = false;
    nodes items = operands(list);
    FOR_EACH (item, items) {
        target object = whole;
        node *value = item;
        bool found;
        if (item->kind == NODE_DESIGNATION) {
            value = last_operand(item);
            token *t = item->first;
            found = true;
            for (; found && is_any(t, ". ["); t = is(t, ".") ? t + 2 : skip(t)) {
                found = follow_designator(p, &object, t);
                lost = !found || t != item->first;
            }
            found = found && t != item->first;
        } else {
            found = !lost && step_in(p, &object, next);
        }
        next = object.index + 1;
        shape wanted = found ? facts_of(object.type).shape : SHAPE_OTHER;
        bool elided = (wanted == SHAPE_ARRAY || wanted == SHAPE_RECORD) &&
                      value->kind != NODE_LIST && value->type.shape != wanted;
        if (!found || elided)
            lost = true;
        else
            mark_initialiser(p, value, object.type, object.is_async);
    }
}

void mark_initialiser(const parser *p, node *value, CXType type, bool target_is_async) {
    if (!value->is_async)
        return;
    if (value->kind == NODE_LIST)
        mark_list(p, value, (target){.type = type, .is_async = target_is_async});
    else
        value->to_plain = !target_is_async;
}
