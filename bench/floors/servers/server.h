/* What main.c needs from a hand-written echo server. */
#ifndef SERVER_H
#define SERVER_H

#include "../../support/program.h"

extern const char server_version[];

/** Echoes every connection to `listener`, a blocking socket, until the process is ended. */
_Noreturn void serve(int listener, size_t buffer_bytes);

#endif
