#include "backend/sim/disk/tree.h"

#include <stdbool.h>
#include <string.h>

static int compare(weft__sim_key key, const weft__sim_item *item) {
    if (key.number != item->key.number)
        return key.number < item->key.number ? -1 : 1;
    return key.name ? strcmp(key.name, item->key.name) : 0;
}

/* Gives the new root, which has `key` or else is next to it in order. */
static weft__sim_item *splay(weft__sim_item *root, weft__sim_key key) {
    if (!root)
        return NULL;
    weft__sim_item *passed[2] = {NULL, NULL};
    weft__sim_item **ends[2] = {&passed[0], &passed[1]};
    for (int order; (order = compare(key, root)) != 0 && root->children[order > 0];) {
        bool side = order > 0;
        weft__sim_item *child = root->children[side];
        order = compare(key, child);
        if (order != 0 && (order > 0) == side) {
            root->children[side] = child->children[!side];
            child->children[!side] = root;
            root = child;
            if (!root->children[side])
                break;
        }
        *ends[!side] = root;
        ends[!side] = &root->children[side];
        root = root->children[side];
    }
    for (int side = 0; side < 2; side++) {
        *ends[side] = root->children[side];
        root->children[side] = passed[side];
    }
    return root;
}

void *weft__sim_tree_find(weft__sim_tree *tree, weft__sim_key key) {
    tree->root = splay(tree->root, key);
    return tree->root && compare(key, tree->root) == 0 ? tree->root : NULL;
}

void *weft__sim_tree_after(weft__sim_tree *tree, weft__sim_key key) {
    weft__sim_item *root = tree->root = splay(tree->root, key);
    if (!root || compare(key, root) < 0)
        return root;
    return root->children[1] = splay(root->children[1], key);
}

void *weft__sim_tree_first(weft__sim_tree *tree) {
    return tree->root = splay(tree->root, (weft__sim_key){.number = INT64_MIN});
}

void weft__sim_tree_add(weft__sim_tree *tree, weft__sim_item *item) {
    weft__sim_item *root = splay(tree->root, item->key);
    bool side = root && compare(item->key, root) > 0;
    item->children[!side] = root;
    item->children[side] = root ? root->children[side] : NULL;
    if (root)
        root->children[side] = NULL;
    tree->root = item;
}

void weft__sim_tree_remove(weft__sim_tree *tree, weft__sim_item *item) {
    splay(tree->root, item->key);
    weft__sim_item *before = splay(item->children[0], item->key);
    if (before)
        before->children[1] = item->children[1];
    tree->root = before ? before : item->children[1];
}

void *weft__sim_tree_take(weft__sim_tree *tree) {
    weft__sim_item *first = weft__sim_tree_first(tree);
    if (first)
        tree->root = first->children[1];
    return first;
}
