/* What is known of a host name without asking a resolver. */
#include "net/address.h"
#include "net/lookup.h"
#include <string.h>

#define LOCALHOST "localhost"

enum {
    LONGEST_LABEL = 63,
    LONGEST_NAME = 253,
    LOCALHOST_LENGTH = sizeof LOCALHOST - 1,
};

static size_t length_without_root(const char *name) {
    size_t length = strlen(name);
    return length - (length > 0 && name[length - 1] == '.');
}

bool weft__name_is_well_formed(const char *name) {
    if (length_without_root(name) > LONGEST_NAME || weft__name_is_number(name))
        return false;
    do {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                     "0123456789-_");
        if (length == 0 || length > LONGEST_LABEL)
            return false;
        name += length;
    } while (*name == '.' && *++name != '\0');
    return *name == '\0';
}

static bool is_localhost(const char *name) {
    size_t length = length_without_root(name);
    if (length < LOCALHOST_LENGTH)
        return false;
    const char *last = name + length - LOCALHOST_LENGTH;
    return (last == name || last[-1] == '.') && weft__starts_with_word(last, LOCALHOST);
}

int weft__parse_unless_name(weft_address *out, const char *text) {
    int error = weft_address_parse(out, text);
    if (error == 0 &&
        (weft__starts_with_word(text, LOCALHOST ":") || weft__address_lacks_host(text)))
        return -ENOSYS;
    return error;
}

/* IPv4 comes first because that is where a listener on `localhost` is. */
static void report_loopback(weft__lookup *lookup) {
    static const weft__address_parts loopbacks[] = {{.family = WEFT__IPV4, .host = {127, 0, 0, 1}},
                                                    {.family = WEFT__IPV6, .host[15] = 1}};
    for (size_t i = 0; i < sizeof loopbacks / sizeof *loopbacks; i++) {
        weft_address address;
        weft__address_make(&address, &loopbacks[i]);
        weft__lookup_report(lookup, address);
    }
}

int weft__lookup_begin(weft__lookup *lookup, const char *text) {
    lookup->port = weft__address_split(lookup->name, text);
    bool lacks_host = weft__address_lacks_host(text);
    if (!lacks_host && !weft__name_is_well_formed(lookup->name))
        return -EINVAL;
    if (lacks_host || is_localhost(lookup->name))
        report_loopback(lookup);
    return 0;
}
