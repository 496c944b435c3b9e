/* An intrusive ordered set. It is a splay tree, so a pass in order takes linear time. */
#ifndef WEFT_BACKEND_SIM_DISK_TREE_H
#define WEFT_BACKEND_SIM_DISK_TREE_H

#include <stdint.h>

/* Ordered by number, then by name. In one tree, all keys have a name or none has. */
typedef struct weft__sim_key {
    int64_t number;
    const char *name;
} weft__sim_key;

/* The first member of whatever is in a tree. */
typedef struct weft__sim_item {
    struct weft__sim_item *children[2];
    weft__sim_key key;
} weft__sim_item;

typedef struct weft__sim_tree {
    weft__sim_item *root;
} weft__sim_tree;

/* Each gives an item or NULL: the one with `key`; the first after `key`; the first of all. */
void *weft__sim_tree_find(weft__sim_tree *tree, weft__sim_key key);
void *weft__sim_tree_after(weft__sim_tree *tree, weft__sim_key key);
void *weft__sim_tree_first(weft__sim_tree *tree);

/* The key of `item` must be new to the tree. */
void weft__sim_tree_add(weft__sim_tree *tree, weft__sim_item *item);
void weft__sim_tree_remove(weft__sim_tree *tree, weft__sim_item *item);

/* Removes the first item and gives it, or NULL. */
void *weft__sim_tree_take(weft__sim_tree *tree);

#endif
