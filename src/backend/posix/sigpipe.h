#ifndef WEFT_BACKEND_POSIX_SIGPIPE_H
#define WEFT_BACKEND_POSIX_SIGPIPE_H

#include <sys/types.h>

/* As `write`, but returns the error, and leaves no trace of SIGPIPE. */
ssize_t weft__write_without_sigpipe(int fd, const void *buffer, size_t size);

#endif
