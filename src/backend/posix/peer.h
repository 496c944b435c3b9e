/* Who is at the other end of a pipe, a terminal or a socket. */
#ifndef WEFT_BACKEND_POSIX_PEER_H
#define WEFT_BACKEND_POSIX_PEER_H

#include <stdbool.h>

/* Whether this process may itself be the reader of `fd`, which is not TCP. Blocking the program
 * until that reader takes the output could then take for ever. */
bool weft__may_read_itself(int fd);

#endif
