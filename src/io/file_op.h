/* Runs the description of a file operation on the back end, or else on the pool. */
#ifndef WEFT_IO_FILE_OP_H
#define WEFT_IO_FILE_OP_H

#include "reactor/file.h"
#include <weft/file.h>

/* An async call that does `op`, which must lie in a frame, and spends the task's budget. A close is
 * always done. Anything else may give -ECANCELED or a shortage, and has then done nothing. */
int weft__file_perform(weft__file_op *op);

/* The system call itself, which blocks. */
int weft__file_op_call(weft__file_op *op);

weft_file_type weft__file_type(mode_t mode);
weft_file_status weft__file_status(const struct stat *status);

#endif
