/*
 * Linked into an unchanged program, these files make one of its calls fail. The environment says
 * which: FAULT_CALL is a name from calls.def, or `request` or `file_request` for one that goes to
 * io_uring, and FAULT_NUMBER counts from 1. What happened is appended to the file FAULT_LOG.
 */
#ifndef WEFT_TESTS_FAILURES_FAULTS_H
#define WEFT_TESTS_FAILURES_FAULTS_H

#include <stdbool.h>

/* Counts a call, on any thread, and says whether it is the one. */
bool is_to_fail(const char *call);

#endif
