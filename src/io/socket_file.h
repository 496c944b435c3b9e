/* The file of a Unix socket, which lasts as long as the socket, in whatever thread or process. */
#ifndef WEFT_IO_SOCKET_FILE_H
#define WEFT_IO_SOCKET_FILE_H

#include "io/address.h"
#include "reactor/reactor.h"

typedef struct weft__socket_file weft__socket_file;

/* Binds `fd` to an address of any family, in place of a dead socket's file. `*out` is the file that
 * this made, or NULL if none. */
int weft__socket_bind(weft__socket_file **out, int fd, const weft__address *address);

/* The rest take a NULL file too. */

weft__socket_file *weft__socket_file_retain(weft__socket_file *file);

/* Notes that the program has the socket's descriptor, and so may hand it on. */
void weft__socket_file_expose(weft__socket_file *file);

/* Closes `socket` and releases `file`. The last release removes the file, unless the socket is
 * still open elsewhere. */
void weft__socket_file_close(weft__socket_file *file, weft__handle *socket);

#endif
