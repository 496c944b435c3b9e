/*
 * The launcher. For each C file it runs the compiler up to three times:
 *
 *   1. to expand the file, which weftc then checks and lowers;
 *   2. on the file as written, with the keywords made harmless, only for the compiler's messages;
 *   3. on the lowered file, without warnings, for the output.
 *
 * So the user's own errors and warnings are exactly those of a plain compile. If no file has
 * anything to lower, the second run is the user's command and the last.
 */
#ifndef WEFTC_DRIVER_H
#define WEFTC_DRIVER_H

#include "driver/command.h"
#include "translate.h"

typedef struct driver_options {
    bool emit;
    bool frame_sizes;
    /* Zero for no limit. */
    unsigned long long max_frame;
} driver_options;

/* One C file of the command. */
typedef struct unit {
    const char *path;
    /* A copy of the standard input, if that is the file. */
    const char *input;
    expansion *source;
    translation translation;
} unit;

/* Returns the exit status. */
int drive(const command *c, const driver_options *options);

/* expand.c */

/* The compiler, with the flags that every run gets. */
strings base_command(const command *c);

/* Runs the user's preprocessor. Returns its exit status. */
int expand(const command *c, unit *u);

parse_options parse_options_for(const command *c);

/* sizes.c */

/* Asks the compiler for the size of each frame, and prints or limits it. Returns an exit status. */
int check_frame_sizes(const command *c, const unit *u, const driver_options *options);

/* The flags with which a lowered file is compiled, beyond the user's. */
void push_lowered_flags(const command *c, const unit *u, strings *words);

#endif
