#include "backend/sim/table.h"

#include "backend/sim/world.h"
#include <stdlib.h>

static weft__sim_entry **bucket_for(const weft__sim_table *table, uint64_t key) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    key *= odd;
    return &table->buckets[((key ^ key >> 32) * odd >> 32) & (table->capacity - 1)];
}

static void insert(weft__sim_table *table, weft__sim_entry *entry) {
    weft__sim_entry **bucket = bucket_for(table, entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(weft__sim_table *table) {
    weft__sim_table old = *table;
    table->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
    table->buckets = weft__sim_alloc(table->capacity * sizeof(void *));
    for (size_t i = 0; i < old.capacity; i++) {
        for (weft__sim_entry *entry; (entry = old.buckets[i]);) {
            old.buckets[i] = entry->next;
            insert(table, entry);
        }
    }
    free(old.buckets);
}

void weft__sim_table_add(weft__sim_table *table, weft__sim_entry *entry, uint64_t key) {
    if (2 * table->count++ >= table->capacity)
        grow(table);
    entry->key = key;
    insert(table, entry);
}

void weft__sim_table_remove(weft__sim_table *table, weft__sim_entry *entry) {
    weft__sim_entry **link = bucket_for(table, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

static weft__sim_entry *search(weft__sim_entry *entry, uint64_t key) {
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

weft__sim_entry *weft__sim_table_find(const weft__sim_table *table, uint64_t key) {
    return table->count > 0 ? search(*bucket_for(table, key), key) : NULL;
}

weft__sim_entry *weft__sim_table_next(const weft__sim_entry *entry) {
    return search(entry->next, entry->key);
}
