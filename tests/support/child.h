/* Checks code that is meant to stop the program. */
#ifndef WEFT_TESTS_CHILD_H
#define WEFT_TESTS_CHILD_H

/* Runs `misuse` in a child process, which must print the line `weft: MESSAGE` and abort. */
void assert_stops(void (*misuse)(void), const char *message);

#endif
