/* With no arguments it runs the tests. With a seed it prints the events of a storm, for
 * test_programs.py. With a second argument, most system calls would end the process meanwhile. */
#include "fixture.h"

#include "storm.h"
#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* It leaves the calls for memory, for printing and for leaving. */
static bool confine(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_mmap2
        ALLOW(mmap2),
#else
        ALLOW(mmap),
#endif
        ALLOW(munmap),
        ALLOW(mprotect),
        ALLOW(madvise),
        ALLOW(brk),
        ALLOW(sigaltstack),
        ALLOW(exit_group),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, STDOUT_FILENO, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}
#else
static bool confine(void) {
    return false;
}
#endif

enum {
    CANNOT_CONFINE = 77
};

static int print_storm(const char *seed, const char *confinement) {
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (confinement && !confine())
        return CANNOT_CONFINE;
    weft_sim_options options = storm_options;
    options.seed = strtoull(seed, NULL, 10);
    options.events = stdout;
    sim = weft_sim_new(&options);
    run_storm();
    weft_sim_free(sim);
    if (!confinement)
        return 0;
    weft_stream *ends[2];
    if (strcmp(confinement, "breached") == 0)
        weft_pipe(&ends[0], &ends[1]);
    _exit(0);
}

int main(int argc, char **argv) {
    unsetenv("WEFT_SIM_SEED");
    if (argc > 1)
        return print_storm(argv[1], argv[2]);
    int failed = test_like_linux() + test_network() + test_faults() + test_datagrams() +
                 test_runs() + test_hosts() + test_isolation();
    return failed != 0;
}
