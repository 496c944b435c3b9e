/* Broadcast, multicast and the time to live. */
#include "net/udp.h"

#include "backend/posix/socket_option.h"
#include <arpa/inet.h>

/* Linux applies the IPv4 options to what an IPv6 socket sends to IPv4 hosts. */
static bool takes_ipv4_options(const weft_udp *self) {
#ifdef __linux__
    (void)self;
    return true;
#else
    return self->family == AF_INET;
#endif
}

static int set_both(weft_udp *self, int ipv4_option, int ipv6_option, int value) {
    int error = 0;
    if (self->family == AF_INET6)
        error = weft__socket_set(self->handle.fd, IPPROTO_IPV6, ipv6_option, value);
    if (error == 0 && takes_ipv4_options(self))
        error = weft__socket_set(self->handle.fd, IPPROTO_IP, ipv4_option, value);
    return error;
}

int weft_udp_set_broadcast(weft_udp *udp, bool allowed) {
    return weft__socket_set(udp->handle.fd, SOL_SOCKET, SO_BROADCAST, allowed);
}

int weft_udp_set_ttl(weft_udp *udp, int ttl) {
    if (ttl < 1 || ttl > UINT8_MAX)
        return -EINVAL;
    return set_both(udp, IP_TTL, IPV6_UNICAST_HOPS, ttl);
}

int weft_udp_set_multicast_ttl(weft_udp *udp, int ttl) {
    if (ttl < 0 || ttl > UINT8_MAX)
        return -EINVAL;
    return set_both(udp, IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS, ttl);
}

int weft_udp_set_multicast_loop(weft_udp *udp, bool heard) {
    return set_both(udp, IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP, heard);
}

static int index_of(const char *interface) {
    return interface ? weft__interface_parse(interface) : 0;
}

int weft_udp_set_multicast_interface(weft_udp *udp, const char *interface) {
    int fd = udp->handle.fd;
    int index = index_of(interface);
    if (index < 0)
        return index;
    int error =
        udp->family == AF_INET6 ? weft__socket_set(fd, IPPROTO_IPV6, IPV6_MULTICAST_IF, index) : 0;
    if (error < 0 || !takes_ipv4_options(udp))
        return error;
    struct ip_mreqn request = {.imr_ifindex = index};
    return weft__socket_set_bytes(fd, IPPROTO_IP, IP_MULTICAST_IF, &request, sizeof request);
}

/* Returns the host's family, or -EINVAL. */
static int parse_host(struct sockaddr_storage *out, const char *text) {
    struct sockaddr_in *ipv4 = (struct sockaddr_in *)out;
    struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)out;
    if (text && inet_pton(AF_INET, text, &ipv4->sin_addr) == 1)
        out->ss_family = AF_INET;
    else if (text && inet_pton(AF_INET6, text, &ipv6->sin6_addr) == 1)
        out->ss_family = AF_INET6;
    else
        return -EINVAL;
#ifndef __linux__
    out->ss_len = out->ss_family == AF_INET ? sizeof *ipv4 : sizeof *ipv6;
#endif
    return out->ss_family;
}

/* Linux would also deliver the groups that only other sockets have joined. */
int weft__udp_hear_own_groups_only(int fd, int family) {
#if defined(IP_MULTICAST_ALL) && defined(IPV6_MULTICAST_ALL)
    int error = weft__socket_set(fd, IPPROTO_IP, IP_MULTICAST_ALL, 0);
    if (error == 0 && family == AF_INET6)
        error = weft__socket_set(fd, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 0);
    /* A kernel that lacks the option should still do the rest of UDP. */
    return error == -ENOPROTOOPT ? 0 : error;
#else
    (void)fd;
    (void)family;
    return 0;
#endif
}

static int change_membership(weft_udp *self, int option, const char *group, const char *source,
                             const char *interface) {
    struct sockaddr_storage hosts[2] = {0};
    int family = parse_host(&hosts[0], group);
    if (family < 0 || (source && parse_host(&hosts[1], source) != family))
        return -EINVAL;
    if (family == AF_INET ? !takes_ipv4_options(self) : self->family != AF_INET6)
        return -EAFNOSUPPORT;
    int index = index_of(interface);
    if (index < 0)
        return index;

    int fd = self->handle.fd;
    int level = family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    if (source) {
        struct group_source_req request = {
            .gsr_interface = (uint32_t)index, .gsr_group = hosts[0], .gsr_source = hosts[1]};
        return weft__socket_set_bytes(fd, level, option, &request, sizeof request);
    }
    struct group_req request = {.gr_interface = (uint32_t)index, .gr_group = hosts[0]};
    return weft__socket_set_bytes(fd, level, option, &request, sizeof request);
}

int weft_udp_join(weft_udp *udp, const char *group, const char *source, const char *interface) {
    int option = source ? MCAST_JOIN_SOURCE_GROUP : MCAST_JOIN_GROUP;
    return change_membership(udp, option, group, source, interface);
}

int weft_udp_leave(weft_udp *udp, const char *group, const char *source, const char *interface) {
    int option = source ? MCAST_LEAVE_SOURCE_GROUP : MCAST_LEAVE_GROUP;
    return change_membership(udp, option, group, source, interface);
}
