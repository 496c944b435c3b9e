/* What library.c offers, as the one variable `library`. */
#ifndef WEFT_TESTS_COPIES_LIBRARY_H
#define WEFT_TESTS_COPIES_LIBRARY_H

#include <weft.h>

typedef async int step(void);

typedef struct interface {
    /* Each runs a loop of the library's own, and gives 0. `call` and `run` give their argument's
     * result. */
    int (*work)(void);
    int (*call)(int (*callback)(void));
    int (*run)(step *callback);
    void (*set)(weft_event *event);
    step *nap;
} interface;

#endif
