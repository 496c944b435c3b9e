/* The ways between hosts: which are cut, and how the others behave. */
#ifndef WEFT_BACKEND_SIM_LINKS_H
#define WEFT_BACKEND_SIM_LINKS_H

#include "backend/sim/stack.h"

void weft__sim_links_begin(weft_sim *sim);
void weft__sim_links_end(weft_sim *sim);

/* A host, made if it is new, or NULL for a NULL `name`. */
weft__sim_host *weft__sim_host_or_all(weft_sim *sim, const char *name, const char *caller);

bool weft__sim_is_cut(const weft__sim_host *one, const weft__sim_host *other);

/* The settings for two different hosts, with the defaults filled in. */
const weft_sim_link *weft__sim_link_between(const weft__sim_host *one, const weft__sim_host *other);

/* The same for a packet that is being sent, which may start a partition. */
const weft_sim_link *weft__sim_enter_link(weft__sim_host *from, weft__sim_host *to);

/* Draws when a packet that is sent now arrives. */
int64_t weft__sim_arrival(weft_sim *sim, const weft_sim_link *link);

#endif
