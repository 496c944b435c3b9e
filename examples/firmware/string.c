/* What the compiler calls even in a freestanding program. Firmware with a C library has these. */
#include <stddef.h>
#include <stdint.h>

void *memset(void *to, int value, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = (unsigned char)value;
    return to;
}

void *memmove(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        ((unsigned char *)to)[at] = ((const unsigned char *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    return memmove(to, from, size);
}

/* clang calls them by the names of Arm's run-time ABI. The numbers only promise an alignment. */
#if defined(__clang__) && defined(__arm__)
#define FOR_ALIGNMENT(number)                                                                      \
    void __aeabi_memclr##number(void *to, size_t size) {                                           \
        memset(to, 0, size);                                                                       \
    }                                                                                              \
    void __aeabi_memset##number(void *to, size_t size, int value) {                                \
        memset(to, value, size);                                                                   \
    }                                                                                              \
    __typeof__(memmove) __aeabi_memcpy##number __attribute__((alias("memmove")));                  \
    __typeof__(memmove) __aeabi_memmove##number __attribute__((alias("memmove")));

FOR_ALIGNMENT()
FOR_ALIGNMENT(4)
FOR_ALIGNMENT(8)
#endif
