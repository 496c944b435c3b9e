#include "message.h"

#include <string.h>
#include <weft.h>
#include <weft/postgres.h>

int weft_postgres__explain(char *buffer, int error, const char *text) {
    if (!buffer)
        return error;
    if (!text)
        text = weft_strerror(error);
    size_t size = strnlen(text, WEFT_POSTGRES_ERROR_SIZE - 1);
    while (size > 0 && text[size - 1] == '\n')
        size--;
    memcpy(buffer, text, size);
    buffer[size] = '\0';
    return error;
}
