/* Addresses from and to text. */
#include "os/posix/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define PATH_PREFIX "unix:"
#define ABSTRACT_PREFIX "unix-abstract:"

_Static_assert(sizeof ABSTRACT_PREFIX + sizeof(struct sockaddr_un) <= WEFT_ADDRESS_TEXT_SIZE,
               "the longest text must fit");

static bool consists_of(const char *text, const char *characters) {
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int parse_number(const char *text, int limit) {
    if (!consists_of(text, DIGITS))
        return -EINVAL;
    unsigned long number = strtoul(text, NULL, 10);
    return number <= (unsigned long)limit ? (int)number : -EINVAL;
}

/* A path has a zero byte after it, and an abstract name has one before it. */
static int parse_local(weft__address *address, const char *name, bool abstract) {
    size_t length = strlen(name);
    if (length == 0)
        return -EINVAL;
    if (length >= sizeof address->local.sun_path)
        return -ENAMETOOLONG;
#ifndef __linux__
    if (abstract)
        return -EAFNOSUPPORT;
#endif
    address->local.sun_family = AF_UNIX;
    memcpy(address->room + WEFT__PATH_OFFSET + abstract, name, length + 1);
    address->size = (socklen_t)(WEFT__PATH_OFFSET + length + 1);
    return 0;
}

int weft__interface_parse(const char *text) {
    if (*text == '\0' || consists_of(text, DIGITS))
        return parse_number(text, INT32_MAX);
    /* Some C libraries would cut the name short, and find another interface. */
    if (strlen(text) >= IF_NAMESIZE)
        return -ENODEV;
    unsigned index = if_nametoindex(text);
    if (index == 0)
        return errno == EMFILE || errno == ENFILE ? -errno : -ENODEV;
    return (int)index;
}

static int parse_ipv6(weft__address *address, char *host, uint16_t port) {
    char *zone = strchr(host, '%');
    if (zone)
        *zone++ = '\0';
    if (inet_pton(AF_INET6, host, &address->ipv6.sin6_addr) != 1)
        return -EINVAL;
    int interface = zone ? weft__interface_parse(zone) : 0;
    if (interface < 0)
        return interface;
    address->ipv6.sin6_family = AF_INET6;
    address->ipv6.sin6_port = htons(port);
    address->ipv6.sin6_scope_id = (uint32_t)interface;
    address->size = sizeof address->ipv6;
    return 0;
}

/* Digits and dots alone are a mistyped number, not a name. */
static bool is_name(const char *host) {
    return consists_of(host, LETTERS DIGITS "-_.") && !consists_of(host, DIGITS ".");
}

static int parse_ipv4(weft__address *address, const char *host, uint16_t port) {
    address->ipv4.sin_family = AF_INET;
    address->ipv4.sin_port = htons(port);
    address->size = sizeof address->ipv4;
    if (strcasecmp(host, "localhost") == 0)
        host = "127.0.0.1";
    if (inet_pton(AF_INET, host, &address->ipv4.sin_addr) == 1)
        return 0;
    return is_name(host) ? -ENOSYS : -EINVAL;
}

int weft__address_split(char host[WEFT__HOST_SIZE], const char *text) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon - text >= WEFT__HOST_SIZE)
        return -EINVAL;
    memcpy(host, text, (size_t)(colon - text));
    host[colon - text] = '\0';
    return parse_number(colon + 1, UINT16_MAX);
}

int weft__address_parse(weft__address *address, const char *text) {
    memset(address, 0, sizeof *address);
    if (!text)
        return -EINVAL;
    if (starts_with(text, PATH_PREFIX))
        return parse_local(address, text + strlen(PATH_PREFIX), false);
    if (starts_with(text, ABSTRACT_PREFIX))
        return parse_local(address, text + strlen(ABSTRACT_PREFIX), true);

    char host[WEFT__HOST_SIZE];
    int port = weft__address_split(host, text);
    if (port < 0)
        return port;
    size_t length = strlen(host);
    if (length < 2 || host[0] != '[' || host[length - 1] != ']')
        return parse_ipv4(address, host, (uint16_t)port);
    host[length - 1] = '\0';
    return parse_ipv6(address, host + 1, (uint16_t)port);
}

int weft_address_parse(weft_address *out, const char *text) {
    weft__address address;
    int error = weft__address_parse(&address, text);
    *out = error == 0 ? weft__address_wrap(&address) : (weft_address){{0}};
    return error;
}

static void format_local(const weft__address *address, char *text) {
    const char *name = address->room + WEFT__PATH_OFFSET;
    size_t length = address->size - WEFT__PATH_OFFSET;
    if (length == 0 || name[0] != '\0') {
        stpcpy(stpcpy(text, PATH_PREFIX), name);
        return;
    }
    text = stpcpy(text, ABSTRACT_PREFIX);
    for (size_t i = 1; i < length; i++)
        *text++ = (char)(name[i] != '\0' ? name[i] : '@');
    *text = '\0';
}

static void format_ipv6(const struct sockaddr_in6 *address, char *text) {
    char host[INET6_ADDRSTRLEN];
    char zone[IF_NAMESIZE] = "";
    inet_ntop(AF_INET6, &address->sin6_addr, host, sizeof host);
    if (address->sin6_scope_id != 0 && !if_indextoname(address->sin6_scope_id, zone))
        snprintf(zone, sizeof zone, "%u", (unsigned)address->sin6_scope_id);
    snprintf(text, WEFT_ADDRESS_TEXT_SIZE, "[%s%s%s]:%d", host, *zone ? "%" : "", zone,
             ntohs(address->sin6_port));
}

static void format_ipv4(const struct sockaddr_in *address, char *text) {
    char host[INET_ADDRSTRLEN];
    inet_ntop(AF_INET, &address->sin_addr, host, sizeof host);
    snprintf(text, WEFT_ADDRESS_TEXT_SIZE, "%s:%d", host, ntohs(address->sin_port));
}

char *weft_address_format(const weft_address *address, char text[WEFT_ADDRESS_TEXT_SIZE]) {
    const weft__address *self = weft__address_of(address);
    if (self->any.sa_family == AF_INET)
        format_ipv4(&self->ipv4, text);
    else if (self->any.sa_family == AF_INET6)
        format_ipv6(&self->ipv6, text);
    else if (self->any.sa_family == AF_UNIX)
        format_local(self, text);
    else
        *text = '\0';
    return text;
}
