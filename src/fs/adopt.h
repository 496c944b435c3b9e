#ifndef WEFT_FS_ADOPT_H
#define WEFT_FS_ADOPT_H

#include <weft/stream.h>

/* Makes the right kind of stream of a descriptor that Weft has just opened with O_NONBLOCK. Returns
 * 0; or an error, with `fd` closed. */
int weft__stream_from_opened(weft_stream **out, int fd);

#endif
