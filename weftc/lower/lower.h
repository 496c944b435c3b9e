/*
 * The lower stage. It rewrites a function until each await is a statement of its own and each defer
 * is a label at the end of its block, and decides where each variable lives.
 */
#ifndef WEFTC_LOWER_H
#define WEFTC_LOWER_H

#include "tree.h"

/* Marks what holds an await, and so must be split. */
void mark_awaits(node *n);

/* Whether `n` gets the addresses of its operands, and not only their values. */
bool takes_addresses(const node *n);

/* Marks the addresses that are only lent. It needs the awaits marked, and learns from the functions
 * that it has been given before. */
void find_loans(function *fn);

/* Marks whose address may be kept, and reshapes declarations for splitting. */
void prepare(function *fn);

/* Gives each jump its target and the defers in force, and reports the jumps that cannot be. */
void resolve_jumps(function *fn);

/* Notes for each variable which loops use it. It needs the targets of jumps. */
void survey_loops(function *fn);

/* Rewrites the body. */
void lower(function *fn);

/* Decides what goes into the frame, and what each await saves. For debugging, the awaits also save
 * the variables that are in scope but no longer needed. */
void assign_storage(function *fn, bool for_debugging);

#endif
