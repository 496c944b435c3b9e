/*
 * A task runs until its group ends, so what it borrows must be declared before the group. These
 * checks look at what is written in the spawn itself; they follow no pointers.
 */
#include "check/check.h"

#include "check/queries.h"
#include "message.h"

typedef struct spawn {
    const node *call;
    /* The group's name if it is a local, or NULL if the group outlives the function. */
    const token *group;
} spawn;

/* The named or unnamed automatic object that `place` is, or is part of. */
static const entity *object_of(node *place) {
    place = unwrap(place);
    if (place->kind == NODE_LITERAL)
        return place->entity;
    if (place->kind == NODE_NAME) {
        const entity *e = place->first->entity;
        return e && e->kind == ENTITY_VARIABLE ? e : NULL;
    }
    bool is_part =
        place->kind == NODE_MEMBER || (place->kind == NODE_SUBSCRIPT && operand(place, 0)->decays);
    return is_part ? object_of(operand(place, 0)) : NULL;
}

/* The automatic object that `value` points into. */
static const entity *pointee_of(node *value) {
    if (value->decays)
        return object_of(value);
    if (value->kind == NODE_ADDRESS)
        return object_of(operand(value, 0));
    if (value->type.shape != SHAPE_POINTER ||
        (value->kind != NODE_WRAPPER && value->kind != NODE_CAST && value->kind != NODE_OPERATION))
        return NULL;
    return pointee_of(value->kind == NODE_CAST ? last_operand(value) : operand(value, 0));
}

static bool leaves(const token *t, const token *from, const token *scope_end) {
    const node *jump = t->opens;
    if (!jump || (jump->kind != NODE_JUMP && jump->kind != NODE_RETURN))
        return false;
    const entity *target = jump->entity;
    return !target || target->first < from || target->last > scope_end;
}

/* Whether any of these tokens is a call that waits for the group, or that may. */
static bool waits(const spawn *s, const token *first, const token *last) {
    for (const token *t = first; t <= last; t++) {
        bool names_another =
            s->group && is(t + 2, "&") && is(t + 4, ")") && t[3].word != s->group->word;
        if (t->kind == TOKEN_NAME && is_any(t, WAITING_CALLS) && !names_another)
            return true;
    }
    return false;
}

/* A jump out of the group's own block waits for the tasks before the block's later locals go,
 * except for those from a variable-length array on. */
static bool outlasts_any_jump(const spawn *s, const token *from, const token *scope_end) {
    if (!s->group || s->group->entity->scope_end != scope_end || from->is_marker)
        return false;
    for (const token *t = s->group; t < s->call->first; t++) {
        if (t->entity && t->entity->name == t && t->entity->type.variably_modified)
            return false;
    }
    return true;
}

/* Whether the tasks are waited for on the way from the spawn to the end of a scope that has been in
 * force since `from`. */
static bool is_joined(const spawn *s, token *from, const token *scope_end) {
    for (token *t = from; t < s->call->first; t++) {
        if (is(t, DEFER_MARKER) && t->opens && waits(s, t, t->opens->last))
            return true;
    }
    bool jumps_are_safe = outlasts_any_jump(s, from, scope_end);
    for (const token *t = s->call->last; t < scope_end; t++) {
        if (waits(s, t, t))
            return true;
        if (!jumps_are_safe && leaves(t, from, scope_end) && !waits(s, t, t->opens->last))
            return false;
    }
    return false;
}

static void check_lifetime(const spawn *s, const node *argument, const entity *object) {
    if ((s->group && object->first <= s->group) || is_joined(s, object->first, object->scope_end))
        return;
    const char *name = object->name ? format("'%s'", object->name->word->text) : "a literal";
    report_error(argument->first,
                 format("the task is given the address of %s, which dies before its group", name),
                 s->group ? "declare it before the group, or pass it by value"
                          : "pass it by value, or join the group before leaving its block");
}

/* Checks the addresses that `value` is or holds. */
static void check_addresses(const spawn *s, node *value) {
    if (pointee_of(value)) {
        check_lifetime(s, value, pointee_of(value));
        return;
    }
    nodes all = operands(value);
    bool holds_all = value->kind == NODE_WRAPPER || value->kind == NODE_LITERAL ||
                     value->kind == NODE_LIST || value->kind == NODE_DESIGNATION;
    for (size_t i = 0; i < all.count; i++) {
        if (holds_all || (value->kind == NODE_CONDITIONAL && i > 0))
            check_addresses(s, all.items[i]);
    }
}

static bool sounds_like_release(const char *name) {
    static const char *const verbs[] = {"free",  "close",   "destroy", "release", "delete",
                                        "unref", "dispose", "cleanup", "fini",    "unmap"};
    for (size_t i = 0; i < COUNT(verbs); i++) {
        if (strcasestr(name, verbs[i]))
            return true;
    }
    return false;
}

static const entity *handed_over(node *argument) {
    const entity *pointee = pointee_of(argument);
    node *value = unwrap(argument);
    return pointee ? pointee : value->kind == NODE_NAME ? object_of(value) : NULL;
}

static bool releases(const node *n, const entity *object) {
    nodes all = operands(n);
    for (size_t i = 0; i < all.count; i++) {
        if (releases(all.items[i], object) ||
            (n->kind == NODE_CALL && i == 1 && handed_over(all.items[i]) == object &&
             sounds_like_release(callee_name(n))))
            return true;
    }
    return false;
}

static void check_defers(const spawn *s, const entity *object) {
    const token *scope_end = s->group->entity->scope_end;
    const token *inner_end = scope_end;
    for (token *t = s->group->entity->last; t < scope_end; t++) {
        /* A block that is over before the spawn has run its defers already. */
        if (t->scope_end && t->scope_end < s->call->first)
            t = t->scope_end;
        else if (t->scope_end && t < s->call->first)
            inner_end = t->scope_end;
        if (!is(t, DEFER_MARKER) || !t->opens || !releases(t->opens, object) ||
            is_joined(s, t, inner_end))
            continue;
        report_warning(t,
                       format("this releases '%s' while tasks of '%s' may still use it",
                              object->name->word->text, s->group->word->text),
                       "defers run last first, so put this one before the group");
    }
}

static void check_arguments(const spawn *s, const node *capture) {
    nodes all = operands(unwrap(captured_call(capture)));
    for (size_t i = 1; i < all.count; i++) {
        node *argument = all.items[i];
        if (capture_in(argument))
            check_arguments(s, capture_in(argument));
        check_addresses(s, argument);
        const entity *object = handed_over(argument);
        if (s->group && object && object->name)
            check_defers(s, object);
    }
}

static void check_spawn(const node *call, node *group) {
    const entity *declared = pointee_of(group);
    const entity *pointer = unwrap(group)->kind == NODE_NAME ? object_of(group) : NULL;
    /* A local pointer could lead to any group. */
    if ((pointer && !pointer->is_parameter) || (declared && !declared->name))
        return;
    const spawn s = {call, declared ? declared->name : NULL};
    node *capture = capture_in(last_operand(call));
    if (capture)
        check_arguments(&s, capture);
    if (equal(callee_name(call), "weft__spawn_into"))
        check_addresses(&s, operand(call, 2));
}

/* `weft_try_spawn` keeps its group in a variable, and `*tried` follows that. */
static void visit(const node *n, node **tried) {
    if (n->kind == NODE_DECLARATOR && is(n->entity->name, "weft__target"))
        *tried = initialiser(n);
    if (n->kind == NODE_CALL && !n->first->unevaluated && one_of(callee_name(n), SPAWNING_CALLS)) {
        node *group = operand(n, 1);
        check_spawn(n, *tried && is(group->first, "weft__target") ? *tried : group);
    }
    FOR_EACH (part, n->parts)
        visit(part, tried);
}

void check_borrowing(const function *fn) {
    visit(fn->body, &(node *){NULL});
}
