#include "refusal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define CANNOT_CONNECT_NOW "57P03"
#define CLASS_OF_AUTHORIZATION "28"
#define INSUFFICIENT_PRIVILEGE "42501"
#define NO_SUCH_DATABASE "3D000"

enum {
    CODE_SIZE = 5
};

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Finds the code in a line such as `... failed: FATAL:  3D000: database "x" does not exist`. */
static const char *find_code(const char *line, const char *end) {
    const char *colon = strstr(line, ":  ");
    if (!colon || colon >= end)
        return NULL;
    const char *code = colon + strlen(":  ");
    bool is_code = strspn(code, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") == CODE_SIZE &&
                   starts_with(code + CODE_SIZE, ": ");
    return is_code ? code : NULL;
}

static void append(weft_postgres__refusal *self, const char *start, const char *end) {
    size_t used = strlen(self->message);
    snprintf(self->message + used, sizeof self->message - used, "%.*s", (int)(end - start), start);
}

static int error_of(const char *code) {
    if (starts_with(code, CLASS_OF_AUTHORIZATION) || starts_with(code, INSUFFICIENT_PRIVILEGE))
        return -EACCES;
    return starts_with(code, NO_SUCH_DATABASE) ? -ENOENT : -ECONNREFUSED;
}

void weft_postgres__read_refusal(weft_postgres__refusal *out, const PGconn *native) {
    *out = (weft_postgres__refusal){.error = -ECONNREFUSED};
    /* There may be several reports, as when libpq tries with TLS and then without. */
    for (const char *line = PQerrorMessage(native), *end; *line; line = end) {
        end = line + strcspn(line, "\n");
        end += *end == '\n';
        const char *code = find_code(line, end);
        if (code) {
            out->error = error_of(code);
            out->is_final = !starts_with(code, CANNOT_CONNECT_NOW);
            append(out, line, code);
            append(out, code + CODE_SIZE + strlen(": "), end);
        } else if (!starts_with(line, "LOCATION:  ")) {
            append(out, line, end);
        }
    }
    if (PQconnectionNeedsPassword(native)) {
        out->error = -EACCES;
        out->is_final = true;
    }
}
