/* Reading the system's certificates is slow, so it happens once, and off the loop. */
#include "failure.h"
#include "settings.h"
#include <pthread.h>
#include <weft.h>

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
static weft_tls_client *_Atomic shared;

static long load(void *unused) {
    (void)unused;
    pthread_mutex_lock(&loading);
    defer pthread_mutex_unlock(&loading);
    if (shared)
        return 0;
    weft_tls_client *client;
    int error = weft_tls_client_load(&client, NULL, NULL);
    shared = client;
    return error;
}

async int weft_tls__default_client(weft_tls_client **out, weft_tls_failure *failure) {
    int error = shared ? 0 : (int)await weft_blocking(load, NULL);
    if (error < 0)
        return weft_tls__fail(failure, error,
                              error == -ECANCELED ? WEFT_TLS_TRANSPORT : WEFT_TLS_SETUP,
                              "cannot load the system's certificates: %s", weft_strerror(error));
    *out = shared;
    return 0;
}
