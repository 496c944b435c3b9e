/* The stages in a row, from the expanded text of a file to the C that replaces it. */
#ifndef WEFTC_TRANSLATE_H
#define WEFTC_TRANSLATE_H

#include "emit/emit.h"
#include "parse/parse.h"

typedef struct translation {
    /* Empty if the file has nothing to lower, or has errors. */
    text code;
    functions async_functions;
    /* The lowered functions, async or not, that have a defer. */
    functions deferring_functions;
} translation;

/* Errors and warnings are reported, and left for the caller to print. */
translation translate(expansion *source, const parse_options *parsing, emit_options emitting);

/*
 * The C that shows an analyser what a file does: its defers are lowered, but each await stays a
 * plain call. It is not for running. `source` must have been translated without errors.
 */
text translate_for_analysis(const expansion *source, const parse_options *parsing);

#endif
