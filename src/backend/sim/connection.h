/* What a program does with one end of a connection or of a pipe. */
#ifndef WEFT_BACKEND_SIM_CONNECTION_H
#define WEFT_BACKEND_SIM_CONNECTION_H

#include "backend/sim/flow.h"

/* Sets `out` to the defaults and then to the options. Returns 0 or -EINVAL. */
int weft__sim_tune(weft__sim_tuning *out, const weft_sim *sim, int receive_buffer, int send_buffer,
                   const weft_keep_alive *keep_alive);

/* The members of the system, for a host that is up. */
int weft__sim_open_client(weft__sim_host *host, weft__handle *out, const weft_address *peer,
                          const weft_address *source, const weft_connect_options *options);
void weft__sim_open_pair(weft__sim_host *host, weft__handle *first, weft__handle *second,
                         weft__handle_kind kind);
int weft__sim_end_connect(weft__sim_end *end);
int weft__sim_end_shutdown(weft__sim_end *end);
int weft__sim_end_set(weft__sim_end *end, const weft__option *option);
int weft__sim_end_address(const weft__sim_end *end, bool of_peer, weft_address *out);

/* Also after a crash. With `resets`, the peer gets no clean end. */
void weft__sim_end_close(weft__sim_end *end, bool resets);

/* Takes `end` off its host, and tells the peer nothing. */
void weft__sim_end_cut_off(weft__sim_end *end);

/* Parts the connection of `end` from a simulation that is ending. */
void weft__sim_end_forget(weft__sim_end *end);

#endif
