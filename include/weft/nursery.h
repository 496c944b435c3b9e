/**
 * @file
 * Nurseries: groups in which a task's failure is the failure of the function that declared them.
 *
 *     WEFT_NURSERY(background);
 *     weft_spawn(&background, reload_settings());
 *     return await serve(listener);
 */
#ifndef WEFT_NURSERY_H
#define WEFT_NURSERY_H

#include <weft/group.h>
#include <weft/macros.h>

/**
 * Declares the `weft_group` `name`, as `WEFT_GROUP` does. A task that gives a negative result other
 * than -ECANCELED cancels the other tasks and the rest of the block. However the block is then
 * left, **the function returns that error**, in place of any result of its own. Its defers run as
 * for any return. The first failure counts, also one that comes while the block's end is cancelling
 * the tasks, and also if a `weft_join` has given it.
 *
 * The function must return `int`, `long` or `long long`, and a nursery cannot be in a `defer`.
 */
#define WEFT_NURSERY(name)                                                                         \
    weft_group name;                                                                               \
    int weft__failure_##name = 0;                                                                  \
    weft_nursery_begin(&(name));                                                                   \
    weft_defer if (weft__failure_##name < 0) return weft__failure_##name;                          \
    weft_defer weft__failure_##name = weft_await weft__nursery_end(&(name))

/** What `WEFT_NURSERY` starts with, for the macro form. Only `WEFT_NURSERY_END` may end it. */
WEFT__API void weft_nursery_begin(weft_group *group);

/**
 * Ends a nursery in the macro form, as `WEFT_AWAIT(weft_group_end(group))` ends a group. A task's
 * failure becomes the function's result: in the body this then goes to the cleanup, and in the
 * cleanup it goes on with the next statement.
 */
#define WEFT_NURSERY_END(group)                                                                    \
    do {                                                                                           \
        __typeof__(weft__value(0)) weft__failure;                                                  \
        _Static_assert(WEFT__IS_SIGNED(__typeof__(weft__failure)) &&                               \
                           sizeof weft__failure >= sizeof(int),                                    \
                       "a function with a nursery must return int, long or long long");            \
        WEFT_AWAIT_TO(weft__failure, weft__nursery_end(group));                                    \
        if (weft__failure >= 0)                                                                    \
            break;                                                                                 \
        weft__self->ending.result = weft__pack(&weft__failure, sizeof weft__failure, NULL);        \
        if (!weft__self->cleaning)                                                                 \
            goto weft__leave;                                                                      \
    } while (0)

WEFT__API weft_async int weft__nursery_end(weft_group *group);

#endif
