/* The members of the system for Unix datagram sockets, which behave as Linux's do. */
#ifndef WEFT_BACKEND_SIM_UNIX_DATAGRAMS_H
#define WEFT_BACKEND_SIM_UNIX_DATAGRAMS_H

#include "backend/op.h"
#include "backend/sim/stack.h"

typedef struct weft__sim_unix weft__sim_unix;

int weft__sim_open_unix_datagrams(weft__sim_host *host, weft__handle *out, const weft_address *at,
                                  const weft_udp_options *options);
int weft__sim_unix_attempt(weft__sim_unix *self, const weft__op *op);
int weft__sim_unix_set(weft__sim_unix *self, const weft__option *option);
bool weft__sim_unix_is_ready(const weft__sim_unix *self, weft__direction direction);
int weft__sim_unix_address(const weft__sim_unix *self, bool of_peer, weft_address *out);

/* Each takes the socket off its host, and leaves only its memory, for `free`. A crash leaves its
 * file too. */
void weft__sim_unix_cut_off(weft__sim_unix *self);
void weft__sim_unix_crash(weft__sim_unix *self);

#endif
