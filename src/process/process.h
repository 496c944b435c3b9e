/* What the rest of the library can do to a child beyond the public calls. */
#ifndef WEFT_PROCESS_PROCESS_H
#define WEFT_PROCESS_PROCESS_H

#include <weft/process.h>

/* `weft_process_free`, which also stores how the child ended, unless `status` is NULL. */
weft_async void weft__process_free(weft_process *process, weft_exit_status *status);

#endif
