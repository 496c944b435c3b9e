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

/* Whether any of the errors is from `report_unreadable`. */
bool has_unreadable(void);

/* How many errors have been reported since messages were last printed. */
size_t error_count(void);

typedef struct message_filter {
    bool hide_warnings;
    bool hide_unreadable;
    /* One array, in the form of gcc's `-fdiagnostics-format=json`. */
    bool as_json;
} message_filter;

/* Prints the messages in source order, and forgets them. */
void print_messages(message_filter filter);

/* Forgets the messages unprinted. */
void forget_messages(void);

/* The text of a line of a source file, or NULL. */
const char *line_of(source_file *file, uint32_t line);

/* How many bytes stand before `t` in its line of the source, or before the macro that made it. */
size_t offset_in_line(const token *t);

/* `string` as JSON, with its quotes. */
const char *json_string(const char *string);

/* How the user spelled `t`. */
const char *user_spelling(const token *t);

#endif
