/* Compilation databases, as libclang reads them. */
#ifndef WEFTC_DATABASE_H
#define WEFTC_DATABASE_H

#include "driver/driver.h"

typedef struct entry {
    const char *folder;
    /* The command, without weftc if that is its launcher. */
    strings words;
} entry;

typedef LIST(entry) entries;

/*
 * Adds the entries for `files` in `folder`/compile_commands.json, or all if there are no `files`. A
 * file that has no entry gets the flags of a similar one. Returns false if there is no database.
 */
bool read_database(const char *folder, strings files, entries *found);

/* Runs `--check` on the C files among those entries. Returns the exit status. */
int check_database(const char *folder, strings files, const driver_options *options);

#endif
