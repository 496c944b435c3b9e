/* File operations as jobs on the loop's pool for files. */
#ifndef WEFT_FS_JOB_H
#define WEFT_FS_JOB_H

#include "backend/file.h"

/* An async call that does `op`, which must lie in a frame, and spends the task's budget. A close is
 * always done. Anything else may give -ECANCELED or a shortage, and has then done nothing. */
int weft__file_perform(weft__file_op *op);

#endif
