/* Who is at the other end of a Unix socket. */
#ifndef WEFT_BACKEND_CREDENTIALS_H
#define WEFT_BACKEND_CREDENTIALS_H

#include "backend/backend.h"

/* Takes a usable Unix connection, real or simulated. Returns 0, or an error with `*out` left alone.
 */
int weft__peer_credentials(const weft__handle *connection, weft_credentials *out);

#endif
