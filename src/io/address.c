#include "io/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UNIX_PREFIX "unix:"

enum {
    LONGEST_HOST = 254
};

static bool consists_of(const char *text, const char *characters) {
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

static int parse_path(weft__address *address, const char *path) {
    size_t length = strlen(path);
    if (length == 0)
        return -EINVAL;
    if (length >= sizeof address->local.sun_path)
        return -ENAMETOOLONG;
    address->local.sun_family = AF_UNIX;
    memcpy(address->local.sun_path, path, length + 1);
    address->size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length + 1);
    return 0;
}

static int parse_port(const char *text) {
    if (!consists_of(text, DIGITS))
        return -EINVAL;
    unsigned long port = strtoul(text, NULL, 10);
    return port <= UINT16_MAX ? (int)port : -EINVAL;
}

static int parse_ipv6(weft__address *address, const char *host, uint16_t port) {
    address->ipv6.sin6_family = AF_INET6;
    address->ipv6.sin6_port = htons(port);
    address->size = sizeof address->ipv6;
    return inet_pton(AF_INET6, host, &address->ipv6.sin6_addr) == 1 ? 0 : -EINVAL;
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

int weft__address_parse(weft__address *address, const char *text) {
    memset(address, 0, sizeof *address);
    if (!text)
        return -EINVAL;
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_path(address, text + strlen(UNIX_PREFIX));

    const char *colon = strrchr(text, ':');
    if (!colon || colon - text > LONGEST_HOST)
        return -EINVAL;
    int port = parse_port(colon + 1);
    if (port < 0)
        return port;

    char host[LONGEST_HOST + 1];
    size_t length = (size_t)(colon - text);
    memcpy(host, text, length);
    host[length] = '\0';
    if (length < 2 || host[0] != '[' || host[length - 1] != ']')
        return parse_ipv4(address, host, (uint16_t)port);
    host[length - 1] = '\0';
    return parse_ipv6(address, host + 1, (uint16_t)port);
}
