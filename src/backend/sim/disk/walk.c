#include "backend/sim/disk/walk.h"

#include <string.h>

enum {
    /* As on Linux. */
    MOST_LINKS = 40
};

int weft__sim_check_path(const char *path) {
    if (!path)
        return -EFAULT;
    if (!*path)
        return -ENOENT;
    return strlen(path) < WEFT__SIM_PATH_SIZE ? 0 : -ENAMETOOLONG;
}

/* Moves `place` on by the `length` characters at `name`. */
static int step(weft__sim_place *place, const char *name, size_t length) {
    weft__sim_inode *folder = place->inode;
    if (!folder)
        return -ENOENT;
    if (folder->type != WEFT_FILE_FOLDER)
        return -ENOTDIR;
    if (length >= sizeof place->name)
        return -ENAMETOOLONG;
    place->folder = folder;
    memcpy(place->name, name, length);
    place->name[length] = '\0';
    place->has_slash = name[length] == '/';
    bool goes_up = strcmp(place->name, "..") == 0;
    place->is_entry = !goes_up && strcmp(place->name, ".") != 0;
    if (place->is_entry)
        place->inode = weft__sim_inode_find(folder, place->name);
    else if (goes_up && folder->parent)
        place->inode = folder->parent;
    return 0;
}

static int walk(weft__sim_inode *start, const char *path, unsigned follow, weft__sim_place *out,
                int *links) {
    start = *path == '/' ? start->drive->root : start;
    *out = (weft__sim_place){.folder = start, .inode = start};
    for (path += strspn(path, "/"); *path;) {
        size_t length = strcspn(path, "/");
        int error = step(out, path, length);
        if (error < 0)
            return error;
        path += length + strspn(path + length, "/");
        bool has_slash = out->has_slash;
        unsigned rule = *path ? WEFT__SIM_FOLLOW : follow;
        if (!out->inode || out->inode->type != WEFT_FILE_SYMLINK ||
            !(rule & (has_slash ? WEFT__SIM_FOLLOW_SLASHED : WEFT__SIM_FOLLOW_BARE)))
            continue;
        if (++*links > MOST_LINKS)
            return -ELOOP;
        error =
            walk(out->folder, out->inode->target, has_slash ? WEFT__SIM_FOLLOW : rule, out, links);
        if (error < 0)
            return error;
        out->has_slash |= has_slash;
    }
    return 0;
}

int weft__sim_walk(weft__sim_drive *drive, const char *path, unsigned follow,
                   weft__sim_place *out) {
    int error = weft__sim_check_path(path);
    int links = 0;
    return error < 0 ? error : walk(drive->root, path, follow, out, &links);
}

int weft__sim_check_found(const weft__sim_place *place) {
    if (!place->inode)
        return -ENOENT;
    return place->has_slash && place->inode->type != WEFT_FILE_FOLDER ? -ENOTDIR : 0;
}

int weft__sim_look_up(weft__sim_drive *drive, const char *path, unsigned follow,
                      weft__sim_place *out) {
    int error = weft__sim_walk(drive, path, follow, out);
    return error < 0 ? error : weft__sim_check_found(out);
}
