/* The native system's calls on a WEFT__PIPE. */
#ifndef WEFT_BACKEND_POSIX_PIPE_H
#define WEFT_BACKEND_POSIX_PIPE_H

#include "backend/op.h"

int weft__pipe_attempt(const weft__op *op);
int weft__pipe_shutdown(weft__handle *pipe);

#endif
