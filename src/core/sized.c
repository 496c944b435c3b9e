#include <weft/detail/guard.h>

/* Inlined at link time, it would lose the size. */
__attribute__((noinline)) void *weft__sized(const volatile void *object, size_t size) {
    (void)size;
    __asm__("" : "+r"(object));
    return (void *)object;
}
