/* Three hosts use every kind of I/O through random faults, and check what they read. */
#ifndef WEFT_TESTS_SIM_STORM_H
#define WEFT_TESTS_SIM_STORM_H

#include <weft/sim.h>

extern const weft_sim_options storm_options;

/* On the fixture's `sim`. */
void run_storm(void);

#endif
