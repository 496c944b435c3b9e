/* For programs that take the place of the example's main.c. */
#ifndef WEFT_TESTS_FIRMWARE_CHECK_H
#define WEFT_TESTS_FIRMWARE_CHECK_H

#include "../../examples/firmware/board.h"

#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition))

static inline _Noreturn void fail_check(const char *condition) {
    board_print("not true: ");
    board_print(condition);
    board_print("\n");
    board_reset();
}

#endif
