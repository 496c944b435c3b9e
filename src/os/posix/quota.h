#ifndef WEFT_OS_POSIX_QUOTA_H
#define WEFT_OS_POSIX_QUOTA_H

#include <stddef.h>

/* The cores' worth of time that the process's cgroups allow it, rounded up, or SIZE_MAX if no limit
 * can be read. Linux only. */
size_t weft__cpu_quota(void);

#endif
