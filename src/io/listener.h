/* A listener, as listen.c opens it and accept.c uses it. */
#ifndef WEFT_IO_LISTENER_H
#define WEFT_IO_LISTENER_H

#include "io/address.h"
#include "io/turn.h"
#include "reactor/reactor.h"
#include <weft/event.h>
#include <weft/socket.h>

struct weft_listener {
    weft__handle handle;
    weft__turn accepting;
    /* Accepts that have started and not returned. After a close, the last one frees the memory. */
    unsigned calls;
    weft_event closed;
    weft__address address;
    /* Which file a Unix socket made, if `has_file`. */
    bool has_file;
    dev_t device;
    ino_t inode;
};

#endif
