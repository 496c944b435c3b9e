/* Makes the library's system calls and allocations fail, through the linker's --wrap. */
#ifndef WEFT_TESTS_NET_FAULTS_H
#define WEFT_TESTS_NET_FAULTS_H

#include <stdbool.h>

typedef struct fault_plan {
    /* Unless it is 0, the call of this number fails, whichever it is. */
    int countdown;
    /* So many calls of accept4 fail with `accept_error`. */
    int accept_failures;
    int accept_error;
    /* No descriptor can be added to an epoll set. */
    bool refuses_watches;
    /* How often accept4 was called. */
    int accepts;
} fault_plan;

extern fault_plan faults;

#endif
