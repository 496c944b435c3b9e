/* The members of the system for UDP, which has neither broadcast nor multicast here. */
#ifndef WEFT_BACKEND_SIM_DATAGRAMS_H
#define WEFT_BACKEND_SIM_DATAGRAMS_H

#include "backend/op.h"
#include "backend/sim/stack.h"

typedef struct weft__sim_udp weft__sim_udp;

int weft__sim_open_udp(weft__sim_host *host, weft__handle *out, const weft_address *at,
                       const weft_udp_options *options);
int weft__sim_udp_attempt(weft__sim_udp *udp, const weft__op *op);
int weft__sim_udp_set(weft__sim_udp *udp, const weft__option *option);
bool weft__sim_udp_is_ready(const weft__sim_udp *udp, weft__direction direction);
int weft__sim_udp_address(const weft__sim_udp *udp, bool of_peer, weft_address *out);

/* Takes `udp` off its host, and leaves only its memory, for `free`. */
void weft__sim_udp_cut_off(weft__sim_udp *udp);

/* Frees the datagrams that are under way. */
void weft__sim_datagrams_end(weft_sim *sim);

#endif
