#include "backend/sim/endpoint.h"

#include <string.h>

enum {
    LOOPBACK = 0x7f000001,
    /* Where the last four bytes of an IPv6 host begin. */
    TAIL = 12,
};

static uint32_t number_of(const uint8_t bytes[4]) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static void store(uint8_t bytes[4], uint32_t ip) {
    for (int i = 3; i >= 0; i--, ip >>= 8)
        bytes[i] = (uint8_t)ip;
}

static uint32_t ip_of(const weft__sim_host *host) {
    uint8_t bytes[4];
    weft__sim_address_of(host, bytes);
    return number_of(bytes);
}

static weft__sim_host *owner_of(const weft_sim *sim, uint32_t ip) {
    uint8_t bytes[4];
    store(bytes, ip);
    return weft__sim_owner_of(sim, bytes);
}

static bool is_loopback(weft__sim_endpoint endpoint) {
    return endpoint.is_ipv6 ? endpoint.ip == 1 : endpoint.ip >> 24 == LOOPBACK >> 24;
}

int weft__sim_endpoint_of(weft__sim_endpoint *out, const weft_address *address) {
    static const uint8_t zeros[TAIL];
    weft__address_parts parts = weft__address_parts_of(address);
    if (parts.family == WEFT__IPV6) {
        weft_address plain = weft__address_unmapped(address);
        parts = weft__address_parts_of(&plain);
    }
    bool is_ipv6 = parts.family == WEFT__IPV6;
    *out = (weft__sim_endpoint){number_of(parts.host + (is_ipv6 ? TAIL : 0)), parts.port, is_ipv6};
    return is_ipv6 && (out->ip > 1 || memcmp(parts.host, zeros, TAIL) != 0) ? -ENETUNREACH : 0;
}

int weft__sim_own_endpoint(weft__sim_endpoint *out, const weft__sim_host *host,
                           const weft_address *address) {
    bool is_own = weft__sim_endpoint_of(out, address) == 0 &&
                  (out->ip == 0 || is_loopback(*out) || out->ip == ip_of(host));
    return is_own ? 0 : -EADDRNOTAVAIL;
}

void weft__sim_endpoint_address(weft__sim_endpoint endpoint, weft_address *out) {
    weft__address_parts parts = {.family = endpoint.is_ipv6 ? WEFT__IPV6 : WEFT__IPV4,
                                 .port = endpoint.port};
    store(parts.host + (endpoint.is_ipv6 ? TAIL : 0), endpoint.ip);
    weft__address_make(out, &parts);
}

int weft__sim_find_route(weft__sim_route *out, weft__sim_host *host, weft__sim_endpoint from,
                         weft__sim_endpoint to) {
    if (from.ip != 0 && from.is_ipv6 != to.is_ipv6)
        return -ENETUNREACH;
    uint32_t loopback = to.is_ipv6 ? 1 : LOOPBACK;
    if (to.ip == 0)
        to.ip = from.ip != 0 ? from.ip : loopback;
    weft__sim_host *owner = is_loopback(to) ? host : owner_of(host->sim, to.ip);
    if (owner != host && is_loopback(from))
        return -EINVAL;
    if (!owner)
        return to.ip >> 24 == ip_of(host) >> 24 ? -EHOSTUNREACH : -ENETUNREACH;
    if (from.ip == 0)
        from.ip = is_loopback(to) ? loopback : ip_of(host);
    from.is_ipv6 = to.is_ipv6;
    *out = (weft__sim_route){owner, from, to};
    return 0;
}

weft__sim_label weft__sim_address_label(const weft_address *address) {
    weft__address_parts parts = weft__address_parts_of(address);
    weft__sim_label label = {""};
    if (parts.family == WEFT__UNIX) {
        snprintf(label.text, sizeof label.text, "%s:%.*s",
                 parts.is_abstract ? "unix-abstract" : "unix", (int)parts.name_length, parts.name);
    } else if (parts.family != WEFT__NO_FAMILY) {
        char host[WEFT__NUMERIC_HOST_SIZE];
        weft__host_format(&parts, host);
        snprintf(label.text, sizeof label.text, parts.family == WEFT__IPV6 ? "[%s]:%d" : "%s:%d",
                 host, parts.port);
    }
    return label;
}

weft__sim_label weft__sim_endpoint_label(const weft_sim *sim, weft__sim_endpoint endpoint) {
    const weft__sim_host *owner = owner_of(sim, endpoint.ip);
    if (!owner) {
        weft_address address;
        weft__sim_endpoint_address(endpoint, &address);
        return weft__sim_address_label(&address);
    }
    weft__sim_label label;
    snprintf(label.text, sizeof label.text, "%s:%d", owner->name, endpoint.port);
    return label;
}
