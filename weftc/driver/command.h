/* The compiler's command line, sorted by what each word is for. */
#ifndef WEFTC_COMMAND_H
#define WEFTC_COMMAND_H

#include "base.h"

typedef enum argument_role {
    ROLE_FLAG,         /* for every run of the compiler */
    ROLE_PRELUDE,      /* makes clang include a file, even before text that is expanded already */
    ROLE_LINK,         /* for the linker */
    ROLE_LAST_RUN,     /* only for the run that makes the output */
    ROLE_REPORT,       /* only for the run that gives the messages */
    ROLE_DEPENDENCY,   /* asks for a dependency file */
    ROLE_SOURCE,       /* a C file */
    ROLE_HEADER,       /* a C header, to be precompiled */
    ROLE_OTHER_SOURCE, /* a file in another language */
    ROLE_INPUT,        /* any other file */
} argument_role;

typedef struct argument {
    argument_role role;
    /* A flag and its value, which is NULL unless it is a word of its own. */
    const char *word;
    const char *value;
    /* The `-x` in force from it on, or NULL. */
    const char *language;
} argument;

typedef enum goal {
    GOAL_PROGRAM,
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    /* `clang --analyze` */
    GOAL_ANALYSIS,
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
    /* How many C files and headers it has, and how many files of any kind. */
    size_t source_count;
    size_t file_count;
} command;

/* Response files are read in. Ends the program if they nest without end. */
command read_command(strings words);

/* The command without its files, but for the one that is argument number `index`. */
command narrow_command(const command *c, size_t index);

/* `words` as the text of a response file. */
text as_response(strings words);

static inline bool is_c_file(const argument *a) {
    return a->role == ROLE_SOURCE || a->role == ROLE_HEADER;
}

/* The last flag that starts with `prefix`, or NULL. */
const argument *find_flag(const command *c, const char *prefix);
/* Whether it has any of the space-separated `flags`. */
bool has_flag(const command *c, const char *flags);

/* "json", "sarif" or the like, if the command asks for messages that are not text; or else NULL. */
const char *message_format(const command *c);

/* Whether it asks for debug information, and for no optimisation beyond `-Og`. */
bool is_for_debugging(const command *c);

void push_argument(strings *words, const argument *a);
void push_role(strings *words, const command *c, argument_role role);

/* The parts of a path: its name, that name's suffix with the dot, and the name without it. */
const char *base_of(const char *path);
const char *suffix_of(const char *path);
const char *stem_of(const char *path);

#endif
