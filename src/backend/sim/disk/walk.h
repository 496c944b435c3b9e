/* From a path to what it names. A relative path starts at the root. */
#ifndef WEFT_BACKEND_SIM_DISK_WALK_H
#define WEFT_BACKEND_SIM_DISK_WALK_H

#include "backend/sim/disk/inode.h"

/* When a symbolic link at the end of a path is followed. */
enum {
    WEFT__SIM_FOLLOW_BARE = 1 << 0,
    WEFT__SIM_FOLLOW_SLASHED = 1 << 1,
    WEFT__SIM_FOLLOW = WEFT__SIM_FOLLOW_BARE | WEFT__SIM_FOLLOW_SLASHED
};

typedef struct weft__sim_place {
    weft__sim_inode *folder;
    /* The last part of the path, which is empty for `/`. */
    char name[WEFT__SIM_ENTRY_SIZE];
    /* NULL if nothing has that name. */
    weft__sim_inode *inode;
    /* The name is none of `.`, `..` and empty. */
    bool is_entry;
    bool has_slash;
} weft__sim_place;

/* Gives -EFAULT, -ENOENT or -ENAMETOOLONG for what cannot be a path, or else 0. */
int weft__sim_check_path(const char *path);

/* The last part of `path` need not exist. */
int weft__sim_walk(weft__sim_drive *drive, const char *path, unsigned follow, weft__sim_place *out);

/* Gives 0 if something is at `place`, and it is a folder if a slash followed its name. */
int weft__sim_check_found(const weft__sim_place *place);

/* Both of those in turn. */
int weft__sim_look_up(weft__sim_drive *drive, const char *path, unsigned follow,
                      weft__sim_place *out);

#endif
