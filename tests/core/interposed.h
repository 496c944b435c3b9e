/* A shared library of async functions. interposition.c defines `fetch` too. */
#ifndef WEFT_TESTS_INTERPOSED_H
#define WEFT_TESTS_INTERPOSED_H

#include <weft.h>

async int fetch(int key);
async int fetch_both(int one, int other);

#endif
