/*
 * The far ends of connections. They use system calls alone, so what they do and see does not
 * depend on the loop. A function that waits blocks the thread.
 */
#ifndef WEFT_TESTS_MODEL_PEER_H
#define WEFT_TESTS_MODEL_PEER_H

#include "model/record.h"
#include <weft.h>

typedef enum transport {
    BY_UNIX,
    BY_TCP,
    BY_PIPE,
    TRANSPORT_COUNT
} transport;

const char *transport_name(transport way);

/* Prepares the process, once. */
void peers_begin(void);

size_t descriptor_limit(void);
size_t count_descriptors(void);

/* Makes `*near`, and returns its peer, which does not block. A pipe's `*near` reads or writes. */
async int open_connection(transport way, bool near_reads, weft_stream **near);

/* An address to listen on, which no other process uses. */
void choose_address(transport way, char text[WEFT_ADDRESS_TEXT_SIZE]);

/* Returns a listening socket that does not block, or -1. Fills in the port of `*address`. */
int peer_listen(weft_address *address);

/* Connects, sends `tag`, and waits until the connection can be accepted. */
int peer_connect(const weft_address *address, unsigned char tag);

/* Closes `peer`. TCP sends a reset, which also keeps the port out of TIME_WAIT. */
void peer_abort(int peer);

/* Waits until the other end of `peer` is closed. Returns false if that does not happen. */
bool peer_sees_close(int peer);

/* Loopback may deliver late on a busy machine. These wait until the TCP socket `fd` has got
 * `total` bytes since it was made, or has got its end or reset, whoever has read them since. */
void wait_for_bytes(int fd, size_t total);
void wait_for_end(int fd);

#endif
