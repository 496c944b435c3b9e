/*
 * A task belongs to its innermost scope. So under a group lie the tasks that have begun no scope,
 * and a chain of scopes for each of the others. The groups that a task has begun hang off its
 * chain.
 */
#include "inspect/census.h"

#include "core/scope.h"
#include "core/task.h"
#include "inspect/backtrace.h"
#include <stdlib.h>
#include <string.h>
#include <weft/time.h>

/* The child of one of a task's scopes that is a group, or else the one that is not. */
static const weft__scope *child_of(const weft__scope *scope, bool is_group) {
    const weft__list *children = &scope->children;
    for (weft__node *node = weft__list_first(children); node;
         node = weft__list_next(children, node)) {
        const weft__scope *child = WEFT__CONTAINER(node, weft__scope, sibling);
        if ((child->kind == WEFT__GROUP_SCOPE) == is_group)
            return child;
    }
    return NULL;
}

static bool is_shield(const weft__scope *scope) {
    return scope->holds_off != NULL;
}

static int64_t deadline_within(const weft__scope *scope, int64_t outer) {
    if (is_shield(scope) || scope->cancelled)
        outer = WEFT_FOREVER;
    if (scope->kind < WEFT__DECLARED_SCOPE || scope->cancelled)
        return outer;
    const weft__timer *timer = &((const weft__timed_scope *)scope)->timer;
    return weft__timer_running(timer) && timer->deadline < outer ? timer->deadline : outer;
}

static void follow_chain(weft__census_task *entry) {
    for (const weft__scope *scope = entry->first_scope; scope; scope = child_of(scope, false)) {
        entry->deadline = deadline_within(scope, entry->deadline);
        entry->is_shielded |= is_shield(scope) && !scope->cancelled;
        entry->open_groups += child_of(scope, true) != NULL;
        if (!weft__list_empty(&scope->tasks))
            entry->task = WEFT__CONTAINER(weft__list_first(&scope->tasks), weft__task, member);
    }
}

/* Counts the tasks, and stores them too unless `out` is NULL. */
static size_t list_tasks(weft__census_task *out, const weft__census_group *groups, size_t count) {
    size_t found = 0;
    for (const weft__census_group *group = groups; group < groups + count; group++) {
        const weft__list *const lists[] = {&group->scope->tasks, &group->scope->children};
        for (size_t i = 0; i < 2; i++) {
            for (weft__node *node = weft__list_first(lists[i]); node;
                 node = weft__list_next(lists[i], node), found++) {
                if (!out)
                    continue;
                out[found] = (weft__census_task){
                    .task = i == 0 ? WEFT__CONTAINER(node, weft__task, member) : NULL,
                    .first_scope = i == 0 ? NULL : WEFT__CONTAINER(node, weft__scope, sibling),
                    .group_deadline = group->deadline,
                    .deadline = group->deadline,
                    .order = found};
                follow_chain(&out[found]);
            }
        }
    }
    return found;
}

static int compare(uintptr_t a, uintptr_t b) {
    return (a > b) - (a < b);
}

static uintptr_t traits(const weft__census_task *entry) {
    return entry->open_groups << 4 | (unsigned)(entry->task == weft__running()) << 3 |
           (unsigned)entry->task->scope->cancelled << 2 | (unsigned)entry->is_shielded << 1 |
           (unsigned)(entry->deadline != WEFT_FOREVER);
}

static int compare_waits(const weft__task *a, const weft__task *b) {
    if (weft__task_is_new(a) != weft__task_is_new(b))
        return weft__task_is_new(a) ? 1 : -1;
    const char *first = weft__task_wait(a);
    const char *second = weft__task_wait(b);
    return strcmp(first ? first : "", second ? second : "");
}

/* Zero if the dump would say the same about both, but for the time of a deadline. */
static int compare_looks(const weft__census_task *a, const weft__census_task *b) {
    int order = compare(traits(a), traits(b));
    if (order != 0 || a->task == b->task)
        return order;
    const weft__frame *first = weft__task_program_frame(a->task);
    const weft__frame *second = weft__task_program_frame(b->task);
    if (!first && !second)
        order = strcmp(weft__task_name(a->task, SIZE_MAX), weft__task_name(b->task, SIZE_MAX));
    while (first && second && first->site == second->site) {
        first = weft__program_frame(first->parent);
        second = weft__program_frame(second->parent);
    }
    if (first || second)
        return compare(first ? (uintptr_t)first->site : 0, second ? (uintptr_t)second->site : 0);
    return order != 0 ? order : compare_waits(a->task, b->task);
}

static int by_looks(const void *first, const void *second) {
    const weft__census_task *a = first;
    const weft__census_task *b = second;
    int order = compare_looks(a, b);
    return order != 0 ? order : compare(a->order, b->order);
}

static int by_kind(const void *a, const void *b) {
    return compare(((const weft__census_task *)a)->kind, ((const weft__census_task *)b)->kind);
}

ptrdiff_t weft__census_take(weft__census_task **out, const weft__census_group *groups,
                            size_t count) {
    size_t found = list_tasks(NULL, groups, count);
    weft__census_task *tasks = *out = calloc(found + 1, sizeof *tasks);
    if (!tasks)
        return -ENOMEM;
    list_tasks(tasks, groups, count);
    qsort(tasks, found, sizeof *tasks, by_looks);
    for (size_t i = 0; i < found; i++) {
        bool is_alike = i > 0 && compare_looks(&tasks[i - 1], &tasks[i]) == 0;
        tasks[i].kind = is_alike ? tasks[i - 1].kind : tasks[i].order;
    }
    /* The addresses of sites would give another order with each build. */
    qsort(tasks, found, sizeof *tasks, by_kind);
    return (ptrdiff_t)found;
}

static bool lies_in(const weft__scope *group, const weft__frame *frame) {
    return (uintptr_t)weft__scope_place(group->parent) - (uintptr_t)frame <
           frame->site->function->frame_size;
}

/* Frames and scopes nest in the same order, so one walk outwards pairs them. */
static void find_holders(const weft__census_task *entry, weft__census_group *out, size_t stride) {
    size_t left = entry->open_groups;
    for (const weft__frame *frame = entry->task->frame; frame; frame = frame->parent)
        while (left > 0 && lies_in(out[(left - 1) * stride].scope, frame))
            out[--left * stride].holder = frame->site->function->name;
}

void weft__census_groups(const weft__census_task *entry, weft__census_group *out, size_t stride) {
    int64_t deadline = entry->group_deadline;
    size_t found = 0;
    for (const weft__scope *scope = entry->first_scope; scope; scope = child_of(scope, false)) {
        deadline = deadline_within(scope, deadline);
        const weft__scope *group = child_of(scope, true);
        if (group)
            out[found++ * stride] =
                (weft__census_group){.scope = group, .deadline = deadline_within(group, deadline)};
    }
    if (entry->task != weft__running())
        find_holders(entry, out, stride);
}
