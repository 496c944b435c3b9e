/* The compiler's command line, sorted by what each word is for. */
#ifndef WEFTC_COMMAND_H
#define WEFTC_COMMAND_H

#include "base.h"

typedef enum argument_role {
    ROLE_FLAG,         /* for every run of the compiler */
    ROLE_LAST_RUN,     /* only for the run that makes the output */
    ROLE_DEPENDENCY,   /* asks for a dependency file */
    ROLE_SOURCE,       /* a C file */
    ROLE_OTHER_SOURCE, /* a file in another language */
    ROLE_INPUT,        /* any other file */
} argument_role;

typedef struct argument {
    argument_role role;
    /* A flag and its value, which is NULL unless it is a word of its own. */
    const char *word;
    const char *value;
    /* For a file, the `-x` in force, or NULL. */
    const char *language;
} argument;

typedef enum goal {
    GOAL_PROGRAM,
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    GOAL_SYNTAX,
    GOAL_EXPANSION,
    /* Something that the keywords do not change: dependencies or macros alone, or a dry run. */
    GOAL_OTHER,
} goal;

typedef struct command {
    /* The compiler, after any launchers such as ccache. */
    strings compiler;
    LIST(argument) arguments;
    goal goal;
    /* The value of `-o`, or NULL. */
    const char *output;
    size_t source_count;
} command;

/* Response files are read in. Ends the program if they nest without end. */
command read_command(strings words);

/* The last flag that starts with `prefix`, or NULL. */
const argument *find_flag(const command *c, const char *prefix);
bool has_flag(const command *c, const char *flag);

/* Whether it asks for debug information, and for no optimisation beyond `-Og`. */
bool is_for_debugging(const command *c);

void push_argument(strings *words, const argument *a);

/* The file that the command makes from `source`, or NULL if it makes none. */
const char *output_for(const command *c, const char *source);

/* The flags that make `-E` write the dependency file that the command would have written. */
void push_dependency_flags(const command *c, const char *source, strings *words);

/* The name of `path` without its folder and its suffix. */
const char *stem_of(const char *path);

#endif
