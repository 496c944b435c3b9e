/* The members of the system for listeners, of TCP and of Unix sockets. */
#ifndef WEFT_BACKEND_SIM_LISTENER_H
#define WEFT_BACKEND_SIM_LISTENER_H

#include "backend/sim/stack.h"

typedef struct weft__sim_listener weft__sim_listener;

int weft__sim_listen(weft__sim_host *host, weft__handle *out, const weft_address *at,
                     const weft_listen_options *options);
void weft__sim_listener_clone(weft__handle *out, const weft__sim_listener *listener);
int weft__sim_accept(weft__sim_listener *listener, weft__handle *out);
bool weft__sim_listener_is_ready(const weft__sim_listener *listener);
void weft__sim_listener_address(const weft__sim_listener *listener, weft_address *out);

/* Takes `listener` off its host, and leaves only its memory, for `free`. */
void weft__sim_listener_cut_off(weft__sim_listener *listener);

/* The same, but the file of a Unix listener stays behind. */
void weft__sim_listener_crash(weft__sim_listener *listener);

#endif
