#include "backend/sim/disk/sockets.h"

#include "backend/sim/disk.h"
#include "backend/sim/disk/journal.h"
#include "backend/sim/disk/paths.h"

int weft__sim_socket_file_find(weft__sim_host *host, const char *path, uint64_t *number) {
    weft__sim_place place;
    int error = weft__sim_look_up(weft__sim_drive_of(host), path, WEFT__SIM_FOLLOW, &place);
    if (error < 0 || place.inode->type != WEFT_FILE_SOCKET)
        return error < 0 ? error : -ECONNREFUSED;
    *number = place.inode->number;
    return 0;
}

int weft__sim_socket_file_make(weft__sim_host *host, const char *path, bool is_live,
                               uint64_t *number) {
    weft__sim_place place;
    int error = weft__sim_walk(weft__sim_drive_of(host), path, 0, &place);
    if (error < 0)
        return error;
    if (place.inode && (place.inode->type != WEFT_FILE_SOCKET || place.has_slash || is_live))
        return -EADDRINUSE;
    if (place.has_slash)
        return -ENOENT;
    weft__sim_create(&place, WEFT_FILE_SOCKET, 0777, "");
    *number = place.inode->number;
    return 0;
}

void weft__sim_socket_file_remove(weft__sim_host *host, const char *path, uint64_t number) {
    weft__sim_place place;
    if (weft__sim_look_up(host->drive, path, 0, &place) < 0 || place.inode->number != number)
        return;
    WEFT__DRIVE_EVENT(host->drive, "removes %s", weft__sim_inode_label(place.inode, NULL).text);
    weft__sim_journal_move(place.inode, NULL, NULL);
}
