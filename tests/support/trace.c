#include "support/trace.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static char words[1024];

void note(const char *word) {
    size_t length = strlen(words);
    snprintf(words + length, sizeof words - length, "%s%s", length > 0 ? " " : "", word);
}

int note_result(const char *word, int result) {
    char text[64];
    if (result == 0 || result == -ECANCELED)
        snprintf(text, sizeof text, "%s:%s", word, result == 0 ? "ok" : "cancelled");
    else
        snprintf(text, sizeof text, "%s:%d", word, result);
    note(text);
    return result;
}

const char *trace(void) {
    return words;
}

void clear_trace(void) {
    words[0] = '\0';
}
