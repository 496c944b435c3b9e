/* The text that goes with an error code. */
#ifndef WEFT_POSTGRES_MESSAGE_H
#define WEFT_POSTGRES_MESSAGE_H

/*
 * Copies as much of `text` as fits to `buffer`, which is NULL or has `WEFT_POSTGRES_ERROR_SIZE`
 * bytes. A NULL `text` stands for `weft_strerror(error)`. Returns `error`.
 */
int weft_postgres__explain(char *buffer, int error, const char *text);

#endif
