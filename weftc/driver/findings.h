/*
 * What a compiler or clang-tidy has said of a file, in the text form that they share.
 *
 * In the file as written, a deferred statement is dead code. With its defers lowered, the file has
 * lost its macros and comments, which keep many warnings quiet. So the findings of the first stand,
 * and the second corrects only those that follow values through a function with a defer.
 */
#ifndef WEFTC_FINDINGS_H
#define WEFTC_FINDINGS_H

#include "driver/driver.h"
#include <stdio.h>

/* One error or warning, or else the text before the first. */
typedef struct finding {
    /* The lines that lead up to it, such as "In function". They may be an earlier finding's. */
    const char *context;
    /* Its own line, then its notes and quotations. */
    strings lines;
    const char *path;
    unsigned line;
    /* What stands in brackets after it, or "". */
    const char *tag;
    bool is_error;
    bool is_dropped;
} finding;

typedef struct findings {
    text original;
    int status;
    LIST(finding *) all;
    /* The line that counts the findings, and the one that says that warnings are errors. */
    bool has_count;
    const char *promotion;
    bool is_changed;
} findings;

/* Whether a flag or a finding's tag names a warning that depends on the order of statements. */
bool is_flow_warning(const char *name);

/* `status` is the exit status of the tool that printed `said`. */
findings read_findings(text said, int status);

/* Corrects `as_written` by what was found in the analysis text of `u`. clang quotes the text that
 * it read, so with `requotes` the user's lines are put in place of those. */
void correct_findings(findings *as_written, const findings *analysis, const unit *u, bool requotes);

/* Puts the user's line in each of clang's quotations. */
void requote(finding *f);

/* Returns the exit status that goes with what is printed. */
int print_findings(const findings *said, FILE *to);

/* Splits a line that starts with `PATH:LINE:`. Returns NULL for any other, or else what follows. */
const char *read_place(const char *line, const char **path, unsigned *number);

/* `line` without its end, its colours and its links. */
const char *without_colour(const char *line);

/* The lines of `all`, each with its end. */
strings lines_of(text all);

/* A line of an expansion, as its line markers have it. */
typedef struct origin {
    const char *path;
    unsigned line;
} origin;

typedef LIST(origin) origins;

/* One for each line of `code`, after one for line zero. */
origins origins_of(text code);

#endif
