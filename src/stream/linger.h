/* The time after a close in which a stream with a handle still has output to write. */
#ifndef WEFT_STREAM_LINGER_H
#define WEFT_STREAM_LINGER_H

#include "stream/stream.h"

/* Takes a closed stream with no call under way. Returns false if there is nothing to wait for, and
 * true if it has taken the stream over, to close it again once the output is written. */
bool weft__linger(weft_stream *stream);

/* Has the close show the peer an error. Only TCP can, so it returns false for anything else. */
bool weft__reset_on_close(weft_stream *stream);

#endif
