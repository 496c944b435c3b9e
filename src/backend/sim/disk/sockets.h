/* The files of Unix sockets. Each is known by the number of its inode, which is never reused. */
#ifndef WEFT_BACKEND_SIM_DISK_SOCKETS_H
#define WEFT_BACKEND_SIM_DISK_SOCKETS_H

#include "backend/sim/world.h"

/* Returns 0, the error of the path, or -ECONNREFUSED for a file that is no socket. */
int weft__sim_socket_file_find(weft__sim_host *host, const char *path, uint64_t *number);

/* Replaces a socket that is not `is_live`. Returns 0, the error of the path, or -EADDRINUSE. */
int weft__sim_socket_file_make(weft__sim_host *host, const char *path, bool is_live,
                               uint64_t *number);

/* Leaves any other file that has taken `path` alone. */
void weft__sim_socket_file_remove(weft__sim_host *host, const char *path, uint64_t number);

#endif
