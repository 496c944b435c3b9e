#ifndef WEFT_PROCESS_SIGNAL_H
#define WEFT_PROCESS_SIGNAL_H

#include <weft/loop.h>
#include <weft/signal.h>

/* Gives the signal to the sets that a simulated host has opened on `loop`. False if none wants it.
 */
bool weft__signals_simulate(weft_loop *loop, int number);

#endif
