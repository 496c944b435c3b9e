/* The check stage: what the language forbids, and what is probably a mistake. */
#ifndef WEFTC_CHECK_H
#define WEFTC_CHECK_H

#include "tree.h"

/* Finds the user's own names that the keywords have swallowed. Comes before parsing. */
void check_keywords(const expansion *source);

/* Awaits, captures, function pointers, and the constructs that cannot be lowered. */
void check_rules(const function *fn);

/* What spawned tasks borrow, against how long it lives. */
void check_borrowing(const function *fn);

/* Reads of `errno` that an await may have spoiled. */
void check_errno(const function *fn);

#endif
