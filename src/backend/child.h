/* A child as the system sees it. Only this code reaps or signals one, so it knows whether the
 * process ID is still the child's. Nothing here needs a task. */
#ifndef WEFT_BACKEND_CHILD_H
#define WEFT_BACKEND_CHILD_H

#include "backend/backend.h"
#include <weft/process.h>

typedef struct weft__child {
    pid_t pid;
    /* The process that spawned it. */
    pid_t parent;
    /* Becomes readable about when the child ends. Its descriptor is negative if there is none. */
    weft__handle exit;
    weft_exit_status status;
    bool leads_group;
    bool ended;
    /* Its process ID is free for others. */
    bool reaped;
    /* Somebody else reaped it. */
    bool lost;
} weft__child;

/* Takes charge of a child that has just been spawned. */
void weft__child_adopt(weft__child *child, pid_t pid, bool leads_group);

/* Whether this is a copy that came through a fork. Such a one can only be released. */
bool weft__child_is_inherited(const weft__child *child);

/* Asks without waiting, and reaps a child that has ended unless it leads a group. */
bool weft__child_has_ended(weft__child *child);

/* As `weft_process_kill` and `weft_process_kill_group`. */
int weft__child_signal(weft__child *child, int number);
int weft__child_signal_group(weft__child *child, int number);

/* Closes its handle, and has the child reaped once it has ended. With `block`, waits for that. */
void weft__child_release(weft__child *child, bool block);

#endif
