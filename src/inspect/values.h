/* The lines of a task dump that show task-local values. */
#ifndef WEFT_INSPECT_VALUES_H
#define WEFT_INSPECT_VALUES_H

#include "inspect/census.h"
#include <stdio.h>

/* Prints a line for each key with a name that has a value in any of the `count` tasks. */
void weft__print_values(FILE *out, const weft__census_task *tasks, size_t count, int indent);

#endif
