/* Messages for a person who has typed an address. */
#include "net/address.h"
#include "net/lookup.h"

static bool is_malformed(const char *text) {
    weft_address address;
    int error = weft_address_parse(&address, text);
    if (error != -ENOSYS)
        return error == -EINVAL;
    char name[WEFT__HOST_SIZE];
    weft__address_split(name, text);
    return !weft__name_is_well_formed(name);
}

const char *weft_address_strerror(const char *text, int error) {
    if ((error == -EINVAL || error == -ENOSYS) && is_malformed(text))
        return "Invalid argument: an address is :PORT, HOST:PORT, [IPV6]:PORT, unix:PATH or "
               "unix:@NAME";
    if (error == -ENOSYS)
        return "No host name is looked up here: give :PORT, IPV4:PORT or [IPV6]:PORT";
    return error == -ENXIO ? "No such host" : weft_strerror(error);
}
