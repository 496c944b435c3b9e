/* Addresses from and to text. */
#include "net/address.h"

#include "core/simulation.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define PATH_PREFIX "unix:"
#define ABSTRACT_PREFIX "unix-abstract:"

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

bool weft__starts_with_word(const char *text, const char *word) {
    for (; *word; word++, text++)
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    return true;
}

int weft__interface_parse(const char *text) {
    if (*text == '\0' || consists_of(text, DIGITS))
        return parse_number(text, INT32_MAX);
    return weft__simulated ? -ENODEV : weft__interface_index(text);
}

static int parse_ipv6(weft__address_parts *parts, char *host) {
    char *zone = strchr(host, '%');
    if (zone)
        *zone++ = '\0';
    parts->family = WEFT__IPV6;
    if (!weft__host_parse(parts, host))
        return -EINVAL;
    int interface = zone ? weft__interface_parse(zone) : 0;
    parts->zone = (uint32_t)interface;
    return interface < 0 ? interface : 0;
}

/* Digits and dots alone are a mistyped number, not a name. */
static bool is_name(const char *host) {
    return consists_of(host, LETTERS DIGITS "-_.") && !consists_of(host, DIGITS ".");
}

static int parse_ipv4(weft__address_parts *parts, const char *host) {
    parts->family = WEFT__IPV4;
    if (weft__starts_with_word(host, "localhost") && strlen(host) == strlen("localhost"))
        host = "127.0.0.1";
    if (weft__host_parse(parts, host))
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

static int parse(weft__address_parts *parts, const char *text) {
    parts->is_abstract = starts_with(text, ABSTRACT_PREFIX);
    if (parts->is_abstract || starts_with(text, PATH_PREFIX)) {
        parts->family = WEFT__UNIX;
        parts->name = strchr(text, ':') + 1;
        if (!parts->is_abstract && *parts->name == '@') {
            parts->is_abstract = true;
            parts->name++;
        }
        parts->name_length = strlen(parts->name);
        return parts->name_length > 0 ? 0 : -EINVAL;
    }
    char host[WEFT__HOST_SIZE];
    int port = weft__address_split(host, text);
    if (port < 0)
        return port;
    parts->port = (uint16_t)port;
    size_t length = strlen(host);
    if (length == 0) {
        parts->family = WEFT__IPV6;
        return 0;
    }
    if (length < 2 || host[0] != '[' || host[length - 1] != ']')
        return parse_ipv4(parts, host);
    host[length - 1] = '\0';
    return parse_ipv6(parts, host + 1);
}

int weft_address_parse(weft_address *out, const char *text) {
    weft__address_parts parts = {0};
    int error = text ? parse(&parts, text) : -EINVAL;
    *out = (weft_address){{0}};
    return error < 0 ? error : weft__address_make(out, &parts);
}

bool weft__address_fall_back(weft_address *address, const char *text) {
    if (!weft__address_lacks_host(text))
        return false;
    weft__address_parts any = {.family = WEFT__IPV4, .port = (uint16_t)weft_address_port(address)};
    return weft__address_make(address, &any) == 0;
}

static const char *prefix_for(const weft__address_parts *parts) {
    if (parts->is_abstract)
        return ABSTRACT_PREFIX;
    /* Such a path would be read back as an abstract name. */
    return *parts->name == '@' ? PATH_PREFIX "./" : PATH_PREFIX;
}

static void format_local(const weft__address_parts *parts, char *text) {
    text += snprintf(text, WEFT_ADDRESS_TEXT_SIZE, "%s", prefix_for(parts));
    for (size_t i = 0; i < parts->name_length; i++)
        *text++ = (char)(parts->name[i] != '\0' ? parts->name[i] : '@');
    *text = '\0';
}

static void format_ip(const weft__address_parts *parts, char *text) {
    char host[WEFT__NUMERIC_HOST_SIZE];
    char zone[WEFT__INTERFACE_SIZE] = "";
    weft__host_format(parts, host);
    if (parts->zone != 0 && (weft__simulated || !weft__interface_name(parts->zone, zone)))
        snprintf(zone, sizeof zone, "%u", (unsigned)parts->zone);
    if (parts->family == WEFT__IPV4)
        snprintf(text, WEFT_ADDRESS_TEXT_SIZE, "%s:%d", host, parts->port);
    else
        snprintf(text, WEFT_ADDRESS_TEXT_SIZE, "[%s%s%s]:%d", host, *zone ? "%" : "", zone,
                 parts->port);
}

char *weft_address_format(const weft_address *address, char text[WEFT_ADDRESS_TEXT_SIZE]) {
    weft__address_parts parts = weft__address_parts_of(address);
    if (parts.family == WEFT__NO_FAMILY)
        *text = '\0';
    else if (parts.family == WEFT__UNIX)
        format_local(&parts, text);
    else
        format_ip(&parts, text);
    return text;
}
