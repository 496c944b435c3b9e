/*
 * The linker routes the port's clock and its idling through here. On the virtual clock, time passes
 * only when a loop idles or a test says so, which lets a test ask for exact times.
 */
#ifndef WEFT_TESTS_CLOCK_H
#define WEFT_TESTS_CLOCK_H

#include <stddef.h>
#include <stdint.h>

/* Each of these two restarts `elapsed` and `idle_count`. No timer may be running. */
void use_virtual_clock(void);
void use_real_clock(void);

int64_t elapsed(void);

/* How often a loop has idled on this thread. */
size_t idle_count(void);

/* Lets virtual time pass, as a computation would. */
void spend_time(int64_t duration);

/* Ends every virtual idle after at most `interval`, as a stream of signals would. */
void interrupt_idling_every(int64_t interval);

#endif
