/* A record of what happened, for tests about order. */
#ifndef WEFT_TESTS_TRACE_H
#define WEFT_TESTS_TRACE_H

/* Adds a word to the trace. */
void note(const char *word);

/* Adds `word:ok`, `word:cancelled` or `word:NUMBER`, and returns `result`. */
int note_result(const char *word, int result);

/* The words so far, with a space between them. */
const char *trace(void);

void clear_trace(void);

#define assert_trace(expected) assert_string_equal(trace(), expected)

#endif
