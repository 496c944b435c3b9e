/* The file of a Unix socket, which lasts as long as any listener on it, on whatever thread. */
#ifndef WEFT_IO_SOCKET_FILE_H
#define WEFT_IO_SOCKET_FILE_H

#include "io/address.h"

typedef struct weft__socket_file weft__socket_file;

/* Binds `fd` to an address of any family. `*out` is the file that this made, or NULL if none. */
int weft__socket_bind(weft__socket_file **out, int fd, const weft__address *address);

/* Both take NULL. The last release removes the file, and must come while the socket is open, so
 * that no other file can have got its inode number. */
weft__socket_file *weft__socket_file_retain(weft__socket_file *file);
void weft__socket_file_release(weft__socket_file *file);

#endif
