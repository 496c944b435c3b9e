/* The room that an option struct keeps for later members. */
#ifndef WEFT_CORE_OPTIONS_H
#define WEFT_CORE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool weft__any_set(const int64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != 0)
            return true;
    return false;
}

/* Whether `options`, which may be NULL, asks for something that only a later release knows. */
#define WEFT__HAS_UNKNOWN(options)                                                                 \
    ((options) && weft__any_set((options)->reserved, sizeof(options)->reserved / sizeof(int64_t)))

#endif
