/*
 * Preloaded, it prints the bytes that malloc has lent at each SIGUSR1. Resident memory also counts
 * the gaps between them, which could hide a small leak. Signal only a process that is at rest.
 */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void report(int number) {
    (void)number;
    struct mallinfo2 heap = mallinfo2();
    dprintf(STDOUT_FILENO, "%zu\n", heap.uordblks + heap.hblkhd);
}

__attribute__((constructor)) static void install(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = report, .sa_flags = SA_RESTART}, NULL);
}
