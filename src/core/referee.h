/* The order in which the tasks of races run. racer.h gives the rules. */
#ifndef WEFT_CORE_REFEREE_H
#define WEFT_CORE_REFEREE_H

#include "core/racer.h"

/* Every race calls these at its start and at its end. */
void weft__referee_begin(weft_loop *loop);
void weft__referee_end(weft_loop *loop);

/* Has the task of `place` run next, if it is ready by then. The last to be pressed goes first. */
void weft__press(weft_loop *loop, weft__pressing *place);

/* Presses all the racers that remain, those of the races inside them too, to run in order. */
void weft__press_racers(const weft__rivalry *rivalry);

#endif
