#include "core/interposed.h"

async int fetch(int key) {
    await weft_yield();
    await weft_yield();
    return 10 * key;
}

async int fetch_both(int one, int other) {
    int first = await fetch(one);
    return first + await fetch(other);
}
