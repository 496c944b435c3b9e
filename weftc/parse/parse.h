/* The parse stage: libclang reads the expanded file, and its view becomes our tree. */
#ifndef WEFTC_PARSE_H
#define WEFTC_PARSE_H

#include "tree.h"

enum {
    MOST_NESTING = 2000,
    LONGEST_EXPRESSION = 20000
};

typedef struct parse_options {
    /* The compiler's target triple. */
    const char *target;
    /* The user's flags that change how C is read. */
    strings flags;
} parse_options;

/* Returns the definitions of the file, and reports what it cannot read. */
functions parse(expansion *source, const parse_options *options);

#endif
