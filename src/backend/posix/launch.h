/* Turns the options of a child into a call of `posix_spawnp`. */
#ifndef WEFT_BACKEND_POSIX_LAUNCH_H
#define WEFT_BACKEND_POSIX_LAUNCH_H

#include <weft/process.h>

enum {
    WEFT__STANDARD_STREAMS = 3,
    WEFT__MOST_EXTRA_DESCRIPTORS = 1024
};

/* Returns the child's process ID, or an error of `weft_process_spawn`. `pipes` has a NULL for each
 * standard and extra descriptor. The caller closes the streams put there, also after an error. */
pid_t weft__launch(const char *const *argv, const weft_process_options *options,
                   weft_stream **pipes);

#endif
