/*
 * Carries records between OpenSSL and the stream below. OpenSSL never sees a descriptor, and its
 * writes never wait: they are appended to that stream, whose buffer keeps them whole and in order
 * whatever is cancelled.
 */
#ifndef WEFT_TLS_WIRE_H
#define WEFT_TLS_WIRE_H

#include <openssl/bio.h>
#include <weft/lock.h>
#include <weft/stream.h>

typedef struct weft_tls__wire {
    weft_stream *below;
    /* Borrowed from `below` until OpenSSL has taken it all; otherwise NULL. */
    char *input;
    size_t input_size;
    size_t input_taken;
    /* How often input has come. */
    uint64_t arrivals;
    /* A write needs input too when only part of a message such as a ticket has come. */
    weft_mutex receiving;
    /* What a failed append gave, or 0. */
    int append_error;
} weft_tls__wire;

/* For a BIO whose data is a wire. Returns NULL for lack of memory. */
BIO_METHOD *weft_tls__wire_method_new(void);

/* Waits until `arrivals` has passed `seen`, its value when OpenSSL ran out of input. Gives 1; 0 at
 * the end of the stream below; or an error, with nothing lost. */
weft_async int weft_tls__wire_receive(weft_tls__wire *wire, uint64_t seen);

void weft_tls__wire_close(weft_tls__wire *wire, bool expects_input);

#endif
