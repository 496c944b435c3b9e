/* Completions made from edge-triggered readiness, for back ends whose kernel reports only that. */
#ifndef WEFT_REACTOR_READINESS_H
#define WEFT_REACTOR_READINESS_H

#include "reactor/backend.h"

/* The members of `weft__backend` with the same names. */
bool weft__readiness_attempt(weft__op *op);
void weft__readiness_submit(weft__op *op);
void weft__readiness_cancel(weft__op *op);

/* Takes an event. That is only a hint: the system call decides whether an operation completes. */
void weft__readiness_report(weft__handle *handle, weft__direction direction);

#endif
