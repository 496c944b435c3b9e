#include "backend/posix/asked_host.h"

#include "backend/posix/socket.h"
#include <string.h>

#ifdef __linux__
enum {
    /* Where the IPv4 host lies in its mapped form. */
    MAPPED_OFFSET = 12
};

int weft__asked_host_enable(weft__handle *socket, const weft_address *bound) {
    static const uint8_t any[sizeof(struct in6_addr)];
    weft_address plain = weft__address_unmapped(bound);
    weft__address_parts parts = weft__address_parts_of(&plain);
    if (memcmp(parts.host, any, sizeof any) != 0)
        return 0;
    socket->learns_asked_host = true;
    /* The option of IPv6 covers the IPv4 datagrams of that socket too. */
    if (socket->traits & WEFT__IS_IPV6)
        return weft__socket_set(socket->fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
    return weft__socket_set(socket->fd, IPPROTO_IP, IP_PKTINFO, 1);
}

static bool is_whole(const struct cmsghdr *part, int level, int type, size_t size) {
    return part->cmsg_level == level && part->cmsg_type == type && part->cmsg_len >= CMSG_LEN(size);
}

static weft__address_parts host_in(struct cmsghdr *part) {
    weft__address_parts host = {.family = WEFT__NO_FAMILY};
    struct in_pktinfo ipv4;
    struct in6_pktinfo ipv6;
    if (is_whole(part, IPPROTO_IP, IP_PKTINFO, sizeof ipv4)) {
        /* `ipi_spec_dst` is zero for a datagram that was queued before the option was set. */
        memcpy(&ipv4, CMSG_DATA(part), sizeof ipv4);
        host.family = WEFT__IPV4;
        memcpy(host.host, &ipv4.ipi_addr, sizeof ipv4.ipi_addr);
    } else if (is_whole(part, IPPROTO_IPV6, IPV6_PKTINFO, sizeof ipv6)) {
        memcpy(&ipv6, CMSG_DATA(part), sizeof ipv6);
        size_t start = IN6_IS_ADDR_V4MAPPED(&ipv6.ipi6_addr) ? MAPPED_OFFSET : 0;
        host.family = start > 0 ? WEFT__IPV4 : WEFT__IPV6;
        memcpy(host.host, ipv6.ipi6_addr.s6_addr + start, sizeof host.host - start);
        host.zone = IN6_IS_ADDR_LINKLOCAL(&ipv6.ipi6_addr) ? ipv6.ipi6_ifindex : 0;
    }
    return host;
}

/* Where any source is allowed, as with IP_FREEBIND, the kernel would not refuse a group. */
static bool is_group(const weft__address_parts *host) {
    return host->family == WEFT__IPV4 ? host->host[0] >> 4 == 0xe : host->host[0] == UINT8_MAX;
}

void weft__asked_host_read(weft_address *sender, struct msghdr *received) {
    for (struct cmsghdr *part = CMSG_FIRSTHDR(received); part; part = CMSG_NXTHDR(received, part)) {
        weft__address_parts host = host_in(part);
        if (host.family == weft__address_family(sender) && !is_group(&host))
            weft__address_set_asked(sender, &host);
    }
}

static void attach(struct msghdr *header, weft__control *room, int level, int type,
                   const void *bytes, size_t size) {
    struct cmsghdr part = {.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memset(room, 0, CMSG_SPACE(size));
    memcpy(room->bytes, &part, sizeof part);
    memcpy(room->bytes + CMSG_LEN(0), bytes, size);
    header->msg_control = room;
    header->msg_controllen = CMSG_SPACE(size);
}

void weft__asked_host_write(struct msghdr *header, weft__control *room, const weft_address *to) {
    weft__address_parts host = weft__address_asked(to);
    if (host.family == WEFT__IPV4) {
        struct in_pktinfo source = {0};
        memcpy(&source.ipi_spec_dst, host.host, sizeof source.ipi_spec_dst);
        attach(header, room, IPPROTO_IP, IP_PKTINFO, &source, sizeof source);
    } else if (host.family == WEFT__IPV6) {
        struct in6_pktinfo source = {.ipi6_ifindex = host.zone};
        memcpy(&source.ipi6_addr, host.host, sizeof source.ipi6_addr);
        attach(header, room, IPPROTO_IPV6, IPV6_PKTINFO, &source, sizeof source);
    }
}
#else
/* On other systems, routing chooses. */
int weft__asked_host_enable(weft__handle *socket, const weft_address *bound) {
    (void)socket;
    (void)bound;
    return 0;
}

void weft__asked_host_read(weft_address *sender, struct msghdr *received) {
    (void)sender;
    (void)received;
}

void weft__asked_host_write(struct msghdr *header, weft__control *room, const weft_address *to) {
    (void)header;
    (void)room;
    (void)to;
}
#endif
