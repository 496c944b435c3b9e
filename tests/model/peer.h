/*
 * The far ends of connections. They use system calls alone, so what they do and see does not
 * depend on the loop. A function that waits blocks the thread. On the simulator they use its plain
 * calls, and for half the seeds the far ends of TCP are on another host.
 */
#ifndef WEFT_TESTS_MODEL_PEER_H
#define WEFT_TESTS_MODEL_PEER_H

#include "backend/plain.h"
#include "model/record.h"

typedef enum transport {
    BY_UNIX,
    BY_TCP,
    BY_PIPE,
    TRANSPORT_COUNT
} transport;

const char *transport_name(transport way);

/* Prepares the process, once. */
void peers_begin(void);

/* These enclose each run. */
void peers_enter(uint64_t seed);
void peers_leave(void);

size_t descriptor_limit(void);
size_t count_descriptors(void);

/* Makes `*near`, and returns its peer, which does not block. A pipe's `*near` reads or writes. */
async int open_connection(transport way, bool near_reads, weft_stream **near);

/* An address to listen on, which no other process uses. */
void choose_address(transport way, bool is_for_peer, char text[WEFT_ADDRESS_TEXT_SIZE]);

/* Returns a listening socket that does not block, or -1. Fills in the port of `*address`. */
int peer_listen(weft_address *address);

/* Connects, sends `tag`, and waits until the connection can be accepted. */
int peer_connect(const weft_address *address, unsigned char tag);

/* Closes `peer`. TCP sends a reset, which also keeps the port out of TIME_WAIT. */
void peer_abort(int peer);

/* Lets the loop run until `peer` has input. */
async int wait_for_peer(int peer);

/* Waits until the other end of `peer` is closed. Returns false if that does not happen. */
bool peer_sees_close(int peer);

/* Loopback may deliver late on a busy machine. These wait until the TCP socket `fd` has got
 * `total` bytes since it was made, or has got its end or reset, whoever has read them since. */
void wait_for_bytes(int fd, size_t total);
void wait_for_end(int fd);

#endif
