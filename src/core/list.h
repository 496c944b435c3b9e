/* An intrusive, doubly linked queue. An empty list is all zero, so it needs no setting up. */
#ifndef WEFT_CORE_LIST_H
#define WEFT_CORE_LIST_H

#include "os/os.h"

#define WEFT__CONTAINER(pointer, type, member)                                                     \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct weft__node {
    struct weft__node *next;
    struct weft__node *previous;
} weft__node;

typedef struct weft__list {
    weft__node ends;
} weft__list;

/* This and `weft__list_next` return NULL where there is no such node. */
static inline weft__node *weft__list_first(const weft__list *list) {
    return list->ends.next;
}

static inline weft__node *weft__list_next(const weft__list *list, const weft__node *node) {
    return node->next == &list->ends ? NULL : node->next;
}

static inline bool weft__list_empty(const weft__list *list) {
    return list->ends.next == NULL;
}

WEFT__SHARED void weft__list_append(weft__list *list, weft__node *node) {
    weft__node *last = list->ends.previous ? list->ends.previous : &list->ends;
    node->previous = last;
    node->next = &list->ends;
    last->next = node;
    list->ends.previous = node;
}

WEFT__SHARED void weft__list_remove(weft__node *node) {
    weft__node *next = node->next;
    weft__node *previous = node->previous;
    if (next == previous) {
        *next = (weft__node){0};
        return;
    }
    previous->next = next;
    next->previous = previous;
}

/* Appends all of `from` to `to`, and leaves it empty. */
static inline void weft__list_move(weft__list *to, weft__list *from) {
    for (weft__node *node; (node = weft__list_first(from));) {
        weft__list_remove(node);
        weft__list_append(to, node);
    }
}

#endif
