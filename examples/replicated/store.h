/*
 * A key-value store on two servers. Each request and each reply is a line:
 *
 *     SET key value            OK, once it is on the disks of both; only for the primary
 *     GET key                  VALUE value, or NONE
 *     COPY version key value   OK; what the primary sends to the replica
 *
 * A key is a word of up to 31 bytes, and a value one of up to 127. A request that fails gets ERROR
 * and the reason. A SET that gets no OK may still take effect, on the primary or on both.
 */
#ifndef STORE_H
#define STORE_H

#include <weft.h>

/* Serves until it is cancelled or fails. `folder` must exist, and be this server's alone. The
 * primary gets the address of the `replica`, and the replica gets NULL. */
async int store_serve(weft_listener *listener, const char *folder, const char *replica);

#endif
