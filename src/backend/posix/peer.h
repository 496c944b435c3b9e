/* Who is at the other end of a pipe, a terminal or a socket. */
#ifndef WEFT_BACKEND_POSIX_PEER_H
#define WEFT_BACKEND_POSIX_PEER_H

#include <stdbool.h>

/* Whether it may be this process that reads what is written to `fd`, which is not TCP. To wait for
 * that reader with the program standing still could then take for ever. */
bool weft__may_read_itself(int fd);

#endif
