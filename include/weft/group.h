/**
 * @file
 * Groups: every task belongs to one, and none outlives it.
 */
#ifndef WEFT_GROUP_H
#define WEFT_GROUP_H

#include <weft/keywords.h>

/** A set of tasks. It must not move between its begin and its end. */
typedef struct weft_group {
    int64_t weft__private[28];
} weft_group;

/**
 * Declares the group `name`. Leaving the block cancels the tasks that still run and waits for
 * them, so declare what they borrow before the group. A cancel of the scope in which the group is
 * declared reaches its tasks.
 */
#define WEFT_GROUP(name)                                                                           \
    weft_group name;                                                                               \
    weft_group_begin(&(name));                                                                     \
    weft_defer weft_await weft_group_end(&(name))

/** Like `WEFT_GROUP`, but the first task that returns a negative result cancels the group. */
#define WEFT_GROUP_FAILFAST(name)                                                                  \
    weft_group name;                                                                               \
    weft_group_begin_failfast(&(name));                                                            \
    weft_defer weft_await weft_group_end(&(name))

/**
 * `void weft_spawn(group, CALL)` evaluates the arguments of CALL now and queues it as a task of
 * `group`. The call always runs, also in a cancelled group, so it can release what it was handed.
 * Plain code on the loop's thread may spawn too.
 */
#define weft_spawn(group, call) weft__spawn(group, WEFT__CAPTURE(call, #call))

/**
 * Waits until no task of `group` runs. If the caller is cancelled, it cancels the group and still
 * waits. A group that was not cancelled can be used again, with its result forgotten.
 *
 * @return the first negative result of a task; otherwise -ECANCELED if the caller was cancelled;
 *         otherwise 0.
 */
WEFT_API weft_async int weft_join(weft_group *group);

/** Cancels the tasks of `group`, later ones too, for good. The block that declared it goes on. */
WEFT_API void weft_group_cancel(weft_group *group);

/** What `WEFT_GROUP` and `WEFT_GROUP_FAILFAST` start with, for the macro form. */
WEFT_API void weft_group_begin(weft_group *group);
WEFT_API void weft_group_begin_failfast(weft_group *group);

/**
 * Cancels the tasks of `group` and waits for them, without limit. A task ends its groups and scopes
 * in the reverse of the order in which it began them. A zeroed or ended group is left alone.
 */
WEFT_API weft_async void weft_group_end(weft_group *group);

WEFT_API void weft__spawn(weft_group *group, weft__frame *call);

#endif
