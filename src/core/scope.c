#include "core/scope.h"

#include "core/wait.h"

static void move_task(weft__task *task, weft__scope *scope) {
    weft__list_remove(&task->member);
    weft__list_append(&scope->tasks, &task->member);
    task->scope = scope;
}

/* The lengths of the shortcuts follow the skew binary numbers. The top scope has none. */
static weft__scope *shortcut_below(weft__scope *parent) {
    const weft__scope *first = parent->shortcut;
    weft__scope *second = WEFT__HOSTED && first ? first->shortcut : NULL;
    return second && parent->depth - first->depth == first->depth - second->depth ? second : parent;
}

void weft__scope_attach(weft__scope *scope, weft__scope *parent) {
    /* Clearing the whole of it first would take longer than all the rest. */
    scope->loop = parent->loop;
    scope->parent = parent;
    scope->shortcut = shortcut_below(parent);
    scope->children = scope->tasks = (weft__list){0};
    scope->holds_off = NULL;
    scope->anchor = parent->anchor;
    scope->depth = parent->depth + 1;
    scope->cancelled = parent->cancelled;
    scope->is_origin = false;
    scope->kind = WEFT__PLAIN_SCOPE;
    weft__list_append(&parent->children, &scope->sibling);
}

void weft__scope_detach(weft__scope *scope) {
    weft__list_remove(&scope->sibling);
    scope->parent = NULL;
}

bool weft__scope_holds_caller(const weft__scope *scope) {
    const weft__scope *own = weft__running()->scope;
    while (own->depth > scope->depth)
        own = own->shortcut->depth >= scope->depth ? own->shortcut : own->parent;
    return own == scope;
}

void weft__scope_enter(weft__scope *scope, const char *caller) {
    weft__task *task = weft__running();
    if (!task)
        weft__fatal(caller, "was called outside a task", "");
    if (scope == task->scope)
        weft__fatal(caller, "it has begun already, and has not ended", "");
    weft__scope_attach(scope, task->scope);
    move_task(task, scope);
}

void weft__scope_leave(weft__scope *scope, const char *caller) {
    weft__task *task = weft__running();
    if (!task || task->scope != scope)
        weft__fatal(caller, "a task must end its own scopes and groups, last begun first", "");
    /* The scope's cancel is over for this task, so the next cancel gets a fresh grace. A shield
     * whose grace ran out is different: it has only let an outer cancel in. */
    if (scope->is_origin && !(scope->holds_off && scope->parent->cancelled))
        task->grace_used = 0;
    move_task(task, scope->parent);
    weft__scope_detach(scope);
}

void weft__check_scopes_ended(const weft__frame *frame) {
    uintptr_t offset = (uintptr_t)weft__scope_place(weft__running()->scope) - (uintptr_t)frame;
    if (offset < frame->site->function->frame_size)
        weft__fatal(frame->site->function->name,
                    "returned without ending a scope or group in its frame", "");
}

static void cancel_one(weft__scope *scope) {
    scope->cancelled = true;
    for (weft__node *node = weft__list_first(&scope->tasks); node;
         node = weft__list_next(&scope->tasks, node)) {
        weft__waiter *waiter = &WEFT__CONTAINER(node, weft__task, member)->waiter;
        if (waiter->kind && waiter->kind->cancel)
            waiter->kind->cancel(waiter);
    }
}

/* The first child of `parent`, from `node` on, that the cancel reaches. */
static weft__scope *next_to_cancel(weft__scope *parent, weft__node *node) {
    for (; node; node = weft__list_next(&parent->children, node)) {
        weft__scope *child = WEFT__CONTAINER(node, weft__scope, sibling);
        if (!child->cancelled && !(child->holds_off && child->holds_off(child)))
            return child;
    }
    return NULL;
}

void weft__scope_cancel(weft__scope *top) {
    weft__check_thread(top->loop, "a cancel");
    if (top->cancelled)
        return;
    top->is_origin = true;
    weft__scope *scope = top;
    while (scope) {
        cancel_one(scope);
        weft__scope *next = next_to_cancel(scope, weft__list_first(&scope->children));
        for (; !next && scope != top; scope = scope->parent) {
            weft__scope *parent = scope->parent;
            next = next_to_cancel(parent, weft__list_next(&parent->children, &scope->sibling));
        }
        scope = next;
    }
}
