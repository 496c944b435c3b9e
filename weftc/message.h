/* Errors and warnings about the user's source, in the form that compilers use. */
#ifndef WEFTC_MESSAGE_H
#define WEFTC_MESSAGE_H

#include "token.h"

/* Each takes the place, what is wrong, and the way round. They are kept until `print_messages`. */
void report_error(const token *at, const char *problem, const char *way_round);
void report_warning(const token *at, const char *problem, const char *way_round);

/* For source that weftc cannot read. It counts as an error, but the compiler's own explanation is
 * better if it has one. */
void report_unreadable(const token *at, const char *problem);

/* For an error after which running the compiler would only give noise, or take very long. */
void report_final_error(const token *at, const char *problem, const char *way_round);
bool has_final_error(void);

/* How many errors have been reported since messages were last printed. */
size_t error_count(void);

typedef struct message_filter {
    bool hide_warnings;
    bool hide_unreadable;
} message_filter;

/* Prints the messages in source order, and forgets them. */
void print_messages(message_filter filter);

/* How the user spelled `t`. */
const char *user_spelling(const token *t);

#endif
