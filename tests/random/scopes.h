/*
 * A model of the tree of scopes, which says from when on each one is cancelled. It works from the
 * documented rules alone, and gives two bounds where those leave room.
 */
#ifndef WEFT_TESTS_RANDOM_SCOPES_H
#define WEFT_TESTS_RANDOM_SCOPES_H

#include "random/record.h"
#include <weft.h>

/* A task, a group, a generator, a block or a defer. It stays readable until the run ends. */
typedef struct scope {
    /* NULL for what belongs to the loop itself. */
    struct scope *parent;
    /* The scope with which its task began. */
    struct scope *task;
    size_t id;
    int64_t began;
    unsigned depth;
    bool is_open;
    bool is_cleanup;
    bool is_shield;
    bool was_seen_cancelled;

    /* When it is cancelled by its own deadline or by a call. */
    int64_t earliest;
    int64_t latest;
    /* How long it keeps the cancel of its parent out. */
    int64_t grace;

    /* For a group: where a join of it is under way, and since when. */
    struct scope *joiner;
    int64_t join_began;

    /* What any task may cancel, reset or spawn into. Each may be NULL. */
    weft_scope *handle;
    struct group *group;

    /* The generators within reach. Children inherit them. */
    struct generator *emits_to;
    struct generator *takes_from;
} scope;

void scopes_begin(void);
void scopes_end(void);

/* A stretch of the task that `parent` belongs to. */
scope *open_scope(scope *parent);

/* A task of `group`, or of the loop if that is NULL. */
scope *open_task(scope *group);

/* What `owner` makes and has to free, out of the reach of its cancels. */
scope *open_owned(const scope *owner);

void close_scope(scope *self);

/* Some open scope that has a handle or a group, or NULL. */
scope *pick_scope(void);

void set_deadline(scope *self, int64_t duration);
void mark_cancelled(scope *self);
void mark_perhaps_cancelled(scope *self);

/* At the very time of a cancel, only the first of these holds. */
bool may_be_cancelled(const scope *self);
bool must_be_cancelled(const scope *self);

/* Checks what Weft says of `self` against the model, and returns it. */
bool check_cancelled(scope *self, bool is_cancelled);

/* The same for the running task, which is in `here`. */
bool is_cancelled(scope *here);

#endif
