#include "backend/sim/names.h"

#include "backend/sim/world.h"

static int find_name(const weft_sim *sim, weft__name_query *query) {
    weft__address_parts parts = weft__address_parts_of(&query->address);
    bool is_ipv4 = parts.family == WEFT__IPV4;
    const weft__sim_host *host = is_ipv4 ? weft__sim_owner_of(sim, parts.host) : NULL;
    if (!host && !(is_ipv4 && parts.host[0] == 127))
        return -ENXIO;
    snprintf(query->name, sizeof query->name, "%s", host ? host->name : "localhost");
    return 0;
}

int weft__sim_name_call(weft__name_query *query) {
    const weft_sim *sim = weft_sim_current();
    if (query->is_reverse)
        return find_name(sim, query);
    const weft__sim_host *host = weft__sim_find(sim, query->name);
    if (!host) {
        WEFT__SIM_EVENT(sim, weft__sim_caller(), "finds no host called %s", query->name);
        return -ENXIO;
    }
    weft__address_parts parts = {.family = WEFT__IPV4};
    weft__sim_address_of(host, parts.host);
    query->found = weft__sim_alloc(sizeof *query->found);
    query->count = 1;
    return weft__address_make(query->found, &parts);
}
