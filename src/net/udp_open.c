/* Opening, connecting and closing UDP sockets. */
#include "net/udp.h"

#include "backend/inherited.h"
#include "net/address.h"
#include <stdlib.h>
#include <string.h>

static int new_udp(weft_udp **out, const weft__handle *handle) {
    *out = malloc(sizeof **out);
    if (!*out)
        return -ENOMEM;
    **out = (weft_udp){.handle = *handle};
    return 0;
}

static int parse_local(weft_address *out, const char *text) {
    if (text && strcmp(text, "unix:") == 0)
        return weft__address_make(out, &(weft__address_parts){.family = WEFT__UNIX});
    return weft_address_parse(out, text);
}

int weft_udp_open(weft_udp **out, const char *address, const weft_udp_options *options) {
    static const weft_udp_options defaults;
    *out = NULL;
    weft_address local;
    int error = parse_local(&local, address);
    if (error < 0)
        return error;
    weft__handle handle;
    options = options ? options : &defaults;
    error = weft__current_system()->open_udp(&handle, &local, options);
    if (error == -EAFNOSUPPORT && !options->ipv6_only && weft__address_fall_back(&local, address))
        error = weft__current_system()->open_udp(&handle, &local, options);
    if (error == 0 && (error = new_udp(out, &handle)) < 0)
        weft__handle_close(&handle);
    return error;
}

int weft_udp_from_fd(weft_udp **out, int fd) {
    *out = NULL;
    weft__handle handle;
    int error = weft__adopt_socket(&handle, fd, WEFT__DATAGRAMS);
    if (error < 0)
        return error;
    error = new_udp(out, &handle);
    weft__adoption_end(&handle, fd, error);
    return error;
}

void weft_udp_close(weft_udp *udp) {
    if (!udp)
        return;
    bool is_unused = weft__lifetime_close(&udp->lifetime);
    weft__handle_close(&udp->handle);
    for (int direction = 0; direction < WEFT__DIRECTIONS; direction++)
        weft__wake_all(&udp->locks[direction].waiters, -EBADF);
    weft_event_set(&udp->closed);
    if (is_unused)
        free(udp);
}

int weft_udp_connect(weft_udp *udp, const weft_address *peer) {
    int error = peer ? weft__udp_check_peer(udp, peer) : 0;
    weft__option option = {.setting = WEFT__PEER, .address = peer};
    return error < 0 ? error : weft__handle_set(&udp->handle, option);
}

int weft_udp_local_address(const weft_udp *udp, weft_address *out) {
    return weft__handle_address(&udp->handle, false, out);
}

int weft_udp_peer_address(const weft_udp *udp, weft_address *out) {
    return weft__handle_address(&udp->handle, true, out);
}

int weft_udp_fd(const weft_udp *udp) {
    return weft__handle_descriptor(&udp->handle);
}
