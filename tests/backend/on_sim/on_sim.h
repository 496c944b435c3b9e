/* The simulator as a back end for the I/O tests. backend/plain.h says what the tests see of it. */
#ifndef WEFT_TESTS_IO_ON_SIM_H
#define WEFT_TESTS_IO_ON_SIM_H

#include "backend/plain.h"
#include "backend/sim/world.h"

/* host.c */
void begin_simulation(uint64_t seed);
void end_simulation(void);
size_t count_handles(void);
/* The host of the test, and the one for peers that are not on loopback. */
extern weft__sim_host *near_host;
extern weft__sim_host *far_host;
/* Whether the test has the loop of `near_host`. Any other that it makes has no back end. */
extern bool is_loop_lent;
/* Makes the thread's calls those of `host`. Returns what to put back in `weft__simulated`. */
const weft__simulation *act_as(const weft__sim_host *host);
/* Moves the clock to the network's next event. Returns false if there is none. */
bool take_next_event(void);
void pass_time(int64_t duration);

/* descriptors.c. The system knows none of their numbers, so a call that strays there fails. */
typedef struct descriptor {
    weft__handle handle;
    const weft__sim_host *host;
    bool blocks;
} descriptor;

int add_descriptor(weft__handle handle, const weft__sim_host *host, bool blocks);
/* Gives NULL, and sets errno, unless `fd` is open. The result lasts until the next is added. */
descriptor *find_descriptor(int fd);
int close_descriptor(int fd);
void forget_descriptors(void);

/* Turns a result of Weft's kind into one of the system's. */
static inline int with_errno(int result) {
    errno = result < 0 ? -result : errno;
    return result < 0 ? -1 : result;
}

/* sockets.c and files.c. Each fills in its share of the calls. */
void simulate_sockets(plain_calls *calls, simulator_calls *others);
void simulate_files(plain_calls *calls, simulator_calls *others);
ssize_t read_file(descriptor *file, void *buffer, size_t size);
ssize_t write_file(descriptor *file, const void *bytes, size_t size);

/* left_out.c */
void leave_case_out(struct CMUnitTest *test, const char *reason);

#endif
