/* Child processes and temporary files. Both are gone when weftc ends, also by a signal. */
#ifndef WEFTC_PROCESS_H
#define WEFTC_PROCESS_H

#include "base.h"
#include <sys/types.h>

/* Comes first, before any thread is started. */
void watch_for_interrupts(void);

/* `path` from the root, whether or not it exists. */
const char *absolute_path(const char *path);

/* A path called `name`, in a new folder of its own. */
const char *temporary_path(const char *name);

/* Ends the program if the file cannot be written. */
void write_file(const char *path, text contents);

/* Writes a file at a new `temporary_path`, and returns that. */
const char *temporary_file(const char *name, text contents);

/* Ends the program if the file cannot be read. */
text contents_of(const char *path);

/* Files to use as the standard streams. NULL leaves a stream as it is. */
typedef struct streams {
    const char *input;
    const char *output;
    const char *errors;
} streams;

/* Ends the program if the child cannot be started. */
pid_t start(strings words, streams redirected);

/* Returns the exit status, as a shell would give it. */
int finish(pid_t child);

/* Changes the working folder, or ends the program. */
void enter(const char *path);

/* Replaces weftc with the program. */
_Noreturn void become(strings words);

#endif
