/* Reaping the children that no handle stands for any more. Any thread may call these. */
#ifndef WEFT_OS_POSIX_CHILD_REAPER_H
#define WEFT_OS_POSIX_CHILD_REAPER_H

#include <sys/types.h>

/* Has `pid`, a child that has not been reaped, reaped when it ends, with or without a loop. */
void weft__reap_later(pid_t pid);

/* Tries again to reap the children for which no thread could be started. */
void weft__reap_overdue(void);

#endif
