#include "backend/sim/disk/contents.h"

#include <stdlib.h>
#include <string.h>

enum {
    SECTOR = WEFT__SIM_SECTOR
};

typedef struct sector {
    weft__sim_item item;
    /* The bytes from here on are zero, and take none of the drive's room. */
    size_t length;
    char bytes[SECTOR];
} sector;

typedef struct history {
    weft__sim_item item;
    /* NULL for a hole. */
    sector *synced;
    /* One of the states that came after that and before the present, each as likely; or NULL.
     * Keeping one is enough, since a crash leaves one. */
    sector *between;
    uint32_t writes;
} history;

typedef enum fate {
    KEPT,
    LOST,
    /* The sectors reached the disk in order, up to some point. */
    CUT_SHORT,
    SCATTERED
} fate;

static weft__sim_key key_of(int64_t number) {
    return (weft__sim_key){.number = number};
}

static size_t least(size_t one, size_t other) {
    return one < other ? one : other;
}

static sector *copy_of(const sector *original) {
    return original ? memcpy(weft__sim_alloc(sizeof *original), original, sizeof *original) : NULL;
}

/* Zeroes what lies past a file size of `size`, and gives how much shorter the sector is. */
static int64_t clip(sector *self, int64_t size) {
    int64_t room = self ? size - self->item.key.number * SECTOR : SECTOR;
    size_t length = room < 0 ? 0 : (size_t)(room < SECTOR ? room : SECTOR);
    if (!self || length >= self->length)
        return 0;
    size_t excess = self->length - length;
    memset(self->bytes + length, 0, excess);
    self->length = length;
    return (int64_t)excess;
}

static void add_sector(weft__sim_drive *drive, weft__sim_contents *self, sector *added) {
    weft__sim_tree_add(&self->sectors, &added->item);
    self->sector_count++;
    drive->used += (int64_t)added->length;
}

static void drop_sector(weft__sim_drive *drive, weft__sim_contents *self, sector *dropped) {
    weft__sim_tree_remove(&self->sectors, &dropped->item);
    self->sector_count--;
    drive->used -= (int64_t)dropped->length;
    free(dropped);
}

static void free_history(history *self) {
    free(self->synced);
    free(self->between);
    free(self);
}

/* Comes before each change to a sector. `present` is NULL for a hole. */
static history *history_of(weft__sim_contents *self, int64_t number, const sector *present) {
    history *found = weft__sim_tree_find(&self->histories, key_of(number));
    if (found)
        return found;
    if ((found = weft__sim_tree_find(&self->stranded, key_of(number)))) {
        weft__sim_tree_remove(&self->stranded, &found->item);
    } else {
        found = weft__sim_alloc(sizeof *found);
        *found = (history){.item.key = key_of(number), .synced = copy_of(present)};
    }
    weft__sim_tree_add(&self->histories, &found->item);
    return found;
}

void weft__sim_contents_read(weft__sim_contents *self, char *into, size_t size, int64_t offset) {
    while (size > 0) {
        size_t start = (size_t)(offset % SECTOR);
        size_t count = least(size, SECTOR - start);
        const sector *found = weft__sim_tree_find(&self->sectors, key_of(offset / SECTOR));
        if (found)
            memcpy(into, found->bytes + start, count);
        else
            memset(into, 0, count);
        into += count;
        size -= count;
        offset += (int64_t)count;
    }
}

/* Writes as much as fits in one sector and on the drive. */
static size_t write_sector(weft__sim_drive *drive, weft__sim_contents *self, const char *from,
                           size_t size, int64_t offset) {
    int64_t number = offset / SECTOR;
    sector *target = weft__sim_tree_find(&self->sectors, key_of(number));
    int64_t room = drive->settings.size > drive->used ? drive->settings.size - drive->used : 0;
    size_t reach = (target ? target->length : 0) + (size_t)(room < SECTOR ? room : SECTOR);
    size_t start = (size_t)(offset % SECTOR);
    if (reach <= start)
        return 0;
    size_t count = least(size, least(reach, SECTOR) - start);

    history *past = history_of(self, number, target);
    if (past->writes > 0 && weft_sim_random(drive->sim, past->writes) == 0) {
        free(past->between);
        past->between = copy_of(target);
    }
    past->writes++;

    if (!target) {
        target = weft__sim_alloc(sizeof *target);
        target->item.key = key_of(number);
        add_sector(drive, self, target);
    }
    memcpy(target->bytes + start, from, count);
    if (start + count > target->length) {
        drive->used += (int64_t)(start + count - target->length);
        target->length = start + count;
    }
    return count;
}

size_t weft__sim_contents_write(weft__sim_drive *drive, weft__sim_contents *self, const char *from,
                                size_t size, int64_t offset) {
    size_t done = 0;
    for (size_t count = 1; done < size && count > 0; done += count)
        count = write_sector(drive, self, from + done, size - done, offset + (int64_t)done);
    if (done > 0 && offset + (int64_t)done > self->size)
        self->size = offset + (int64_t)done;
    return done;
}

void weft__sim_contents_resize(weft__sim_drive *drive, weft__sim_contents *self, int64_t size) {
    int64_t number = size / SECTOR - 1;
    for (sector *next; (next = weft__sim_tree_after(&self->sectors, key_of(number)));) {
        number = next->item.key.number;
        if (number * SECTOR + (int64_t)next->length <= size)
            continue;
        clip(history_of(self, number, next)->between, size);
        drive->used -= clip(next, size);
        if (next->length == 0)
            drop_sector(drive, self, next);
    }
    self->size = size;
    self->least_size = size < self->least_size ? size : self->least_size;
}

void weft__sim_contents_sync(weft__sim_contents *self) {
    for (history *past; (past = weft__sim_tree_take(&self->histories));)
        free_history(past);
    self->synced_size = self->least_size = self->size;
}

/* A truncation counts as stored, or a later sync would leave its bytes to come back. */
void weft__sim_contents_strand(weft__sim_contents *self) {
    for (history *past; (past = weft__sim_tree_take(&self->histories));) {
        if (self->least_size < self->synced_size)
            clip(past->synced, self->least_size);
        weft__sim_tree_add(&self->stranded, &past->item);
    }
    self->synced_size = self->least_size;
}

static int64_t size_after_crash(weft_sim *sim, const weft__sim_contents *self, fate outcome) {
    if (outcome == LOST)
        return self->synced_size;
    uint32_t choice = outcome == KEPT ? 0 : weft_sim_random(sim, 4);
    if (choice < 2)
        return self->size;
    int64_t size = choice == 2 ? weft__sim_between(sim, self->least_size, self->size) : 0;
    size -= size % SECTOR;
    return size > self->least_size ? size : self->least_size;
}

/* Puts an earlier state of a sector in place of the present one. */
static void restore(weft__sim_drive *drive, weft__sim_contents *self, int64_t number,
                    const sector *earlier) {
    sector *present = weft__sim_tree_find(&self->sectors, key_of(number));
    if (present)
        drop_sector(drive, self, present);
    if (earlier && earlier->length > 0)
        add_sector(drive, self, copy_of(earlier));
}

/* A truncation is undone only together with all that followed it. */
weft__sim_damage weft__sim_contents_crash(weft__sim_drive *drive, weft__sim_contents *self) {
    static const fate fates[] = {KEPT, KEPT, LOST, LOST, LOST, CUT_SHORT, SCATTERED, SCATTERED};
    weft_sim *sim = drive->sim;
    fate outcome = fates[weft_sim_random(sim, sizeof fates / sizeof *fates)];
    int64_t size = size_after_crash(sim, self, outcome);
    if (outcome != LOST)
        weft__sim_contents_strand(self);
    for (history *past; (past = weft__sim_tree_take(&self->stranded));)
        weft__sim_tree_add(&self->histories, &past->item);

    weft__sim_damage damage = {0};
    for (history *past = weft__sim_tree_first(&self->histories); past;
         past = weft__sim_tree_after(&self->histories, past->item.key))
        damage.unsynced++;
    int64_t stored = outcome == KEPT ? damage.unsynced : 0;
    if (outcome == CUT_SHORT && damage.unsynced > 0)
        stored = weft__sim_between(sim, 0, damage.unsynced - 1);
    for (history *past; (past = weft__sim_tree_take(&self->histories)); stored--) {
        bool is_torn = outcome == SCATTERED || (outcome == CUT_SHORT && stored == 0);
        if (outcome == SCATTERED ? weft_sim_random(sim, 2) == 0 : stored <= 0) {
            bool is_between = is_torn && past->between && weft_sim_random(sim, 2) == 0;
            restore(drive, self, past->item.key.number, is_between ? past->between : past->synced);
            if (damage.lost++ == 0)
                damage.first_lost = past->item.key.number * SECTOR;
        }
        free_history(past);
    }
    weft__sim_contents_resize(drive, self, size);
    weft__sim_contents_sync(self);
    return damage;
}

void weft__sim_contents_free(weft__sim_drive *drive, weft__sim_contents *self) {
    weft__sim_contents_sync(self);
    for (history *past; (past = weft__sim_tree_take(&self->stranded));)
        free_history(past);
    for (sector *first; (first = weft__sim_tree_first(&self->sectors));)
        drop_sector(drive, self, first);
}
