/* Connecting to a host name, by racing its addresses as RFC 8305 says. */
#ifndef WEFT_NET_CONNECT_NAME_H
#define WEFT_NET_CONNECT_NAME_H

#include <weft/socket.h>

/* `weft_connect` for a text that `weft__lookup_run` takes. A failure leaves `*out` alone. */
weft_async int weft__connect_name(weft_stream **out, const char *text,
                                  const weft_connect_options *options);

#endif
