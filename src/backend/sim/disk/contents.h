/* The bytes of a file, and what a crash could leave of them. */
#ifndef WEFT_BACKEND_SIM_DISK_CONTENTS_H
#define WEFT_BACKEND_SIM_DISK_CONTENTS_H

#include "backend/sim/disk/drive.h"

enum {
    /* A crash keeps or loses a write to one sector as a whole. */
    WEFT__SIM_SECTOR = 512
};

/* It starts zeroed. Each tree is keyed by the number of a sector. */
typedef struct weft__sim_contents {
    /* What reads see. A hole has none. */
    weft__sim_tree sectors;
    int64_t sector_count;
    /* The earlier states of the sectors that have changed since a sync. */
    weft__sim_tree histories;
    /* The same for those that a failed sync gave up on. No sync stores them until they change. */
    weft__sim_tree stranded;
    int64_t size;
    int64_t synced_size;
    /* The least that `size` has been since the sync. */
    int64_t least_size;
} weft__sim_contents;

/* What a crash did to contents that had `unsynced` sectors. */
typedef struct weft__sim_damage {
    int64_t unsynced;
    int64_t lost;
    /* The offset of the first sector that was lost. */
    int64_t first_lost;
} weft__sim_damage;

/* The bytes must lie within the size. */
void weft__sim_contents_read(weft__sim_contents *self, char *into, size_t size, int64_t offset);

/* Gives how many bytes the drive had room for. */
size_t weft__sim_contents_write(weft__sim_drive *drive, weft__sim_contents *self, const char *from,
                                size_t size, int64_t offset);

void weft__sim_contents_resize(weft__sim_drive *drive, weft__sim_contents *self, int64_t size);

/* A sync that succeeds, and one that fails. */
void weft__sim_contents_sync(weft__sim_contents *self);
void weft__sim_contents_strand(weft__sim_contents *self);

/* Keeps, loses or tears what was not synced. What is left counts as synced. */
weft__sim_damage weft__sim_contents_crash(weft__sim_drive *drive, weft__sim_contents *self);

void weft__sim_contents_free(weft__sim_drive *drive, weft__sim_contents *self);

#endif
