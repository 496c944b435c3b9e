#ifndef WEFT_BACKEND_POSIX_ADOPT_H
#define WEFT_BACKEND_POSIX_ADOPT_H

#include "backend/backend.h"

/* Makes the right kind of handle of a descriptor that Weft has just opened with O_NONBLOCK. Returns
 * 0; or an error, with `fd` closed. */
int weft__adopt_opened(weft__handle *out, int fd);

#endif
