/* The name that a client expects of its server. */
#ifndef WEFT_TLS_NAME_H
#define WEFT_TLS_NAME_H

#include <openssl/ssl.h>
#include <weft/resolve.h>
#include <weft/tls.h>

typedef struct weft_tls__name {
    bool is_address;
    /* As a certificate has it: with no brackets, zone or final dot. */
    char text[WEFT_HOST_NAME_SIZE];
} weft_tls__name;

/* Each returns 0 or -EINVAL. The text may be NULL. */
int weft_tls__name_parse(weft_tls__name *out, const char *text, weft_tls_failure *failure);
int weft_tls__name_of_address(weft_tls__name *out, const char *address, weft_tls_failure *failure);

/* Sets both what is verified and what is sent. Returns false for lack of memory. */
bool weft_tls__name_expect(const weft_tls__name *name, SSL *ssl);

#endif
