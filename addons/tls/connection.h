/* One TLS connection, and the loop that drives OpenSSL for it. */
#ifndef WEFT_TLS_CONNECTION_H
#define WEFT_TLS_CONNECTION_H

#include "settings.h"
#include "wire.h"

/* Sending an alert, or looking for one, must not hold up a read or the news of a failure. */
#define WEFT_TLS__ALERT_PATIENCE WEFT_MS(100)

typedef struct weft_tls__connection {
    SSL *ssl;
    weft_tls__settings *settings;
    weft_tls__wire wire;
    /* Once it is set, OpenSSL must not be called again. */
    int fatal_error;
    bool owes_ticket;
    bool has_read;
    bool has_written;
    /* The stream that owns it, once the handshake is done. */
    weft_stream *stream;
    /* Copies, since OpenSSL replaces its session when a ticket comes. Each may be NULL. */
    char *protocol;
    char *server_name;
    char *peer_subject;
    weft_tls_failure failure;
} weft_tls__connection;

typedef enum weft_tls__operation {
    WEFT_TLS__HANDSHAKE,
    WEFT_TLS__READ,
    WEFT_TLS__WRITE,
    WEFT_TLS__SHUTDOWN
} weft_tls__operation;

/* Takes `below` over. Returns NULL, with that closed, for lack of memory. */
weft_tls__connection *weft_tls__connection_new(weft_tls__settings *settings, weft_stream *below);

void weft_tls__connection_free(weft_tls__connection *self);

/* Does `operation`, and fetches the input that it needs. Gives how many bytes it moved, or an error
 * with none moved. The records that it ends with are left for the caller to flush. */
weft_async ssize_t weft_tls__perform(weft_tls__connection *self, weft_tls__operation operation,
                                     void *buffer, size_t size);

/* Appends close_notify to the stream below, unless TLS has failed. */
void weft_tls__announce_end(weft_tls__connection *self);

/* Makes the stream that owns `self`, whose handshake is done. Returns NULL for lack of memory. */
weft_stream *weft_tls__stream_new(weft_tls__connection *self);

#endif
