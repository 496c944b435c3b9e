#include "backend/sim/ports.h"

#include "backend/sim/disk/sockets.h"

/* Linux picks from these. */
enum {
    FIRST_PORT = 32768,
    LAST_PORT = 60999,
};

static uint64_t key_of(const weft__sim_host *host, weft__sim_port_use use, uint32_t number) {
    return ((uint64_t)host->index << 2 | use) << 32 | number;
}

static weft__sim_binding *first_at(const weft__sim_host *host, weft__sim_port_use use,
                                   uint32_t number) {
    return (weft__sim_binding *)weft__sim_table_find(&host->sim->network->bindings,
                                                     key_of(host, use, number));
}

static weft__sim_binding *next_of(const weft__sim_binding *binding) {
    return (weft__sim_binding *)weft__sim_table_next(&binding->entry);
}

static uint32_t hash_of(const weft_address *name) {
    weft__address_parts parts = weft__address_parts_of(name);
    uint32_t hash = 0;
    for (size_t i = 0; i < parts.name_length; i++)
        hash = hash * 31 + (unsigned char)parts.name[i];
    return hash;
}

typedef struct path {
    char text[WEFT_ADDRESS_TEXT_SIZE];
} path;

static path path_of(const weft_address *name) {
    weft__address_parts parts = weft__address_parts_of(name);
    path result;
    snprintf(result.text, sizeof result.text, "%.*s", (int)parts.name_length, parts.name);
    return result;
}

static uint32_t key_of_name(const weft_address *name, uint64_t file) {
    return file != 0 ? (uint32_t)file : hash_of(name);
}

int weft__sim_bound_to_name(weft__sim_binding **out, weft__sim_host *host, const weft_address *name,
                            bool for_datagrams) {
    uint64_t file = 0;
    int error = weft__address_parts_of(name).is_abstract
                    ? 0
                    : weft__sim_socket_file_find(host, path_of(name).text, &file);
    if (error < 0)
        return error;
    *out = first_at(host, WEFT__SIM_UNIX_NAME, key_of_name(name, file));
    for (; *out; *out = next_of(*out)) {
        bool is_same_kind = (*out)->is_for_datagrams == for_datagrams;
        if (file != 0 && (*out)->file == file)
            return is_same_kind ? 0 : -EPROTOTYPE;
        if (file == 0 && is_same_kind && weft_address_equal((*out)->name, name))
            return 0;
    }
    return -ECONNREFUSED;
}

static int take_name(weft__sim_binding *self, weft__sim_host *host) {
    weft__sim_binding *rival;
    int error = weft__sim_bound_to_name(&rival, host, self->name, self->is_for_datagrams);
    bool is_live = error == 0 || error == -EPROTOTYPE;
    if (weft__address_parts_of(self->name).is_abstract)
        return is_live ? -EADDRINUSE : 0;
    return weft__sim_socket_file_make(host, path_of(self->name).text, is_live, &self->file);
}

static bool covers(const weft__sim_binding *binding, weft__sim_endpoint endpoint) {
    if (binding->local.ip != 0)
        return weft__sim_same_ip(binding->local, endpoint);
    return binding->local.is_ipv6 ? endpoint.is_ipv6 || !binding->is_ipv6_only : !endpoint.is_ipv6;
}

static bool overlap(const weft__sim_binding *one, const weft__sim_binding *other) {
    return covers(one, other->local) || covers(other, one->local);
}

/* A port that is picked is shared with nobody. */
static int check_port(const weft__sim_binding *self, const weft__sim_host *host, bool is_picked) {
    bool is_client = self->use == WEFT__SIM_TCP_CLIENT;
    weft__sim_port_use rivals = is_client ? WEFT__SIM_TCP_LISTENER : self->use;
    for (weft__sim_binding *each = first_at(host, rivals, self->local.port); each;
         each = next_of(each)) {
        bool both_agree = (self->reuses_address && each->reuses_address) ||
                          (self->reuses_port && each->reuses_port);
        if (overlap(self, each) && (is_picked || !both_agree))
            return -EADDRINUSE;
    }
    if (!is_client)
        return 0;
    for (weft__sim_binding *each = first_at(host, self->use, self->local.port); each;
         each = next_of(each))
        if (overlap(self, each) && weft__sim_same_endpoint(self->peer, each->peer))
            return -EADDRNOTAVAIL;
    return 0;
}

static int pick_port(weft__sim_binding *self, weft__sim_host *host) {
    weft__sim_stack *stack = weft__sim_stack_of(host);
    if (stack->next_port == 0)
        stack->next_port = (uint16_t)weft__sim_between(host->sim, FIRST_PORT, LAST_PORT);
    for (int tries = FIRST_PORT; tries <= LAST_PORT; tries++) {
        self->local.port = stack->next_port;
        stack->next_port = stack->next_port == LAST_PORT ? FIRST_PORT : stack->next_port + 1;
        if (check_port(self, host, true) == 0)
            return 0;
    }
    return self->use == WEFT__SIM_TCP_CLIENT ? -EADDRNOTAVAIL : -EADDRINUSE;
}

int weft__sim_bind(weft__sim_binding *binding, weft__sim_host *host) {
    int error;
    if (binding->name)
        error = take_name(binding, host);
    else if (binding->local.port == 0)
        error = pick_port(binding, host);
    else
        error = check_port(binding, host, false);
    if (error < 0)
        return error;
    binding->host = host;
    uint32_t number =
        binding->name ? key_of_name(binding->name, binding->file) : binding->local.port;
    weft__sim_table_add(&host->sim->network->bindings, &binding->entry,
                        key_of(host, binding->use, number));
    return 0;
}

int weft__sim_bind_address(weft__sim_binding *binding, weft__sim_host *host,
                           const weft_address *at) {
    int error = weft__sim_own_endpoint(&binding->local, host, at);
    binding->is_ipv6_only &= weft__address_family(at) == WEFT__IPV6;
    if (binding->is_ipv6_only && !binding->local.is_ipv6)
        return -EINVAL;
    return error < 0 ? error : weft__sim_bind(binding, host);
}

void weft__sim_unbind(weft__sim_binding *binding) {
    if (binding->host && binding->file != 0)
        weft__sim_socket_file_remove(binding->host, path_of(binding->name).text, binding->file);
    if (binding->host)
        weft__sim_table_remove(&binding->host->sim->network->bindings, &binding->entry);
    binding->host = NULL;
}

/* How closely `binding` fits, or 0 if it does not. */
static int fit_of(const weft__sim_binding *binding, const weft__sim_route *route) {
    bool has_peer = binding->peer.port != 0;
    if (!covers(binding, route->to) ||
        (has_peer && !weft__sim_same_endpoint(binding->peer, route->from)))
        return 0;
    return 1 + 4 * has_peer + 2 * (binding->local.ip != 0) +
           (binding->local.is_ipv6 == route->to.is_ipv6);
}

weft__sim_binding *weft__sim_bound_at(weft__sim_port_use use, const weft__sim_route *route) {
    weft__sim_binding *best = NULL;
    int best_fit = 0;
    /* Seeded by the sender, so that each keeps to one of the sockets that share a port. */
    uint64_t spread = (uint64_t)route->from.ip << 16 | route->from.port;
    uint32_t equals = 0;
    for (weft__sim_binding *each = first_at(route->host, use, route->to.port); each;
         each = next_of(each)) {
        int fit = fit_of(each, route);
        if (fit > best_fit) {
            best = each;
            best_fit = fit;
            equals = 1;
        } else if (fit > 0 && fit == best_fit && each->reuses_port &&
                   weft__random(&spread, ++equals) == 0) {
            best = each;
        }
    }
    return best;
}
