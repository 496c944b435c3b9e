#include "random/scopes.h"

static scope scopes[MOST_TICKETS];
static size_t scope_count;

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t after(int64_t time, int64_t duration) {
    return duration > WEFT_FOREVER - time ? WEFT_FOREVER : time + duration;
}

void scopes_begin(void) {
    scope_count = 0;
}

/* Defers close the scopes, so this also finds a defer that did not run. */
void scopes_end(void) {
    for (size_t i = 0; i < scope_count; i++)
        require(!scopes[i].is_open, "task %zu never left a scope", scopes[i].task->id);
}

scope *open_scope(scope *parent) {
    size_t id = next_ticket();
    scope *self = &scopes[scope_count++];
    *self = (scope){.parent = parent,
                    .task = self,
                    .id = id,
                    .is_open = true,
                    .began = weft_now(),
                    .earliest = WEFT_FOREVER,
                    .latest = WEFT_FOREVER};
    if (parent) {
        self->task = parent->task;
        self->depth = parent->depth + 1;
        self->emits_to = parent->emits_to;
        self->takes_from = parent->takes_from;
    }
    return self;
}

scope *open_task(scope *group) {
    scope *self = open_scope(group);
    self->task = self;
    return self;
}

scope *open_owned(const scope *owner) {
    scope *self = open_scope(NULL);
    self->depth = owner->depth + 1;
    return self;
}

void close_scope(scope *self) {
    require(self->is_open, "a defer ran twice");
    *self = (scope){.task = self->task, .id = self->id};
}

scope *pick_scope(void) {
    scope *picked = NULL;
    size_t seen = 0;
    for (size_t i = 0; i < scope_count; i++) {
        if ((scopes[i].handle || scopes[i].group) && one_in(++seen))
            picked = &scopes[i];
    }
    return picked;
}

void set_deadline(scope *self, int64_t duration) {
    self->earliest = after(weft_now(), duration);
    self->latest = self->earliest;
}

void mark_cancelled(scope *self) {
    mark_perhaps_cancelled(self);
    self->latest = earlier(self->latest, weft_now());
}

void mark_perhaps_cancelled(scope *self) {
    self->earliest = earlier(self->earliest, weft_now());
}

typedef enum bound {
    EARLIEST,
    LATEST
} bound;

static int64_t cancel_time(const scope *self, bound side) {
    require(self->is_open, "a task outlived its group");
    int64_t own = side == EARLIEST ? self->earliest : self->latest;
    if (self->joiner)
        own = earlier(own, later(cancel_time(self->joiner, side), self->join_began));
    if (!self->parent)
        return own;
    int64_t outer = cancel_time(self->parent, side);
    /* The defers of a task share one grace, so others may have used it up. */
    if (self->is_cleanup && side == EARLIEST)
        return earlier(own, later(outer, after(self->task->began, self->grace)));
    return earlier(own, self->grace > 0 ? after(later(outer, self->began), self->grace) : outer);
}

bool may_be_cancelled(const scope *self) {
    return cancel_time(self, EARLIEST) <= weft_now();
}

bool must_be_cancelled(const scope *self) {
    return cancel_time(self, LATEST) < weft_now();
}

bool check_cancelled(scope *self, bool is_cancelled) {
    size_t task = self->task->id;
    if (is_cancelled) {
        require(may_be_cancelled(self), "task %zu is cancelled without cause", task);
    } else {
        require(!self->was_seen_cancelled, "the cancel of task %zu did not stick", task);
        require(!must_be_cancelled(self), "a cancel did not reach task %zu", task);
    }
    self->was_seen_cancelled = is_cancelled;
    return is_cancelled;
}

bool is_cancelled(scope *here) {
    return check_cancelled(here, weft_cancelled());
}
