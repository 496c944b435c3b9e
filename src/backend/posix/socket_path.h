/* Telling a dead Unix socket's path from a live one's, and removing it. */
#ifndef WEFT_BACKEND_POSIX_SOCKET_PATH_H
#define WEFT_BACKEND_POSIX_SOCKET_PATH_H

/* Keeps other users of Weft, in any process, from binding or removing a socket in the folder of
 * `path`, if it can. Returns what `weft__socket_path_unlock` takes. */
int weft__socket_path_lock(const char *path);
void weft__socket_path_unlock(int lock);

/* Removes `path` if it belongs to a socket that no process has open. A live socket's owner notices
 * nothing. Returns 0 once the path is gone; -EADDRINUSE if it stays; or the error of making a
 * socket. */
int weft__socket_path_clear(const char *path);

#endif
