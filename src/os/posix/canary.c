#include <weft/detail/guard.h>

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

static _Atomic uintptr_t secret;

static uintptr_t draw(void) {
    uintptr_t drawn;
#ifdef __linux__
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    memcpy(&drawn, (const void *)getauxval(AT_RANDOM), sizeof drawn);
#else
    arc4random_buf(&drawn, sizeof drawn);
#endif
    /* A zero at the lowest address stops a string that runs over. */
    memset(&drawn, 0, 1);
    return drawn | (uintptr_t)1 << 16;
}

uintptr_t weft__canary(void) {
    uintptr_t known = atomic_load_explicit(&secret, memory_order_relaxed);
    if (known)
        return known;
    uintptr_t drawn = draw();
    return atomic_compare_exchange_strong(&secret, &known, drawn) ? drawn : known;
}
