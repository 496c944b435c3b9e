/* The stages in a row, from the expanded text of a file to the C that replaces it. */
#ifndef WEFTC_TRANSLATE_H
#define WEFTC_TRANSLATE_H

#include "emit/emit.h"
#include "parse/parse.h"

typedef struct translation {
    /* Empty if the file has nothing to lower, or has errors. */
    text code;
    functions async_functions;
} translation;

/* Errors and warnings are reported, and left for the caller to print. */
translation translate(expansion *source, const parse_options *parsing, emit_options emitting);

#endif
