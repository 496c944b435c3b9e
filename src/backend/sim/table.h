/* An intrusive hash table, in which entries may share a key. A zeroed one is empty. The order of
 * entries depends only on their keys and on the order of the calls. */
#ifndef WEFT_BACKEND_SIM_TABLE_H
#define WEFT_BACKEND_SIM_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct weft__sim_entry {
    struct weft__sim_entry *next;
    uint64_t key;
} weft__sim_entry;

typedef struct weft__sim_table {
    weft__sim_entry **buckets;
    /* Zero or a power of two. */
    size_t capacity;
    size_t count;
} weft__sim_table;

void weft__sim_table_add(weft__sim_table *table, weft__sim_entry *entry, uint64_t key);
void weft__sim_table_remove(weft__sim_table *table, weft__sim_entry *entry);

/* The first entry with `key`, and the next with the same key. Each gives NULL if there is none. */
weft__sim_entry *weft__sim_table_find(const weft__sim_table *table, uint64_t key);
weft__sim_entry *weft__sim_table_next(const weft__sim_entry *entry);

#endif
