/* The expand stage: the user's own compiler decides what the macros and the `#if`s mean. */
#include "driver/driver.h"

#include "driver/hardening.h"
#include "driver/process.h"

strings base_command(const command *c) {
    strings words = {0};
    FOR_EACH (word, c->compiler)
        PUSH(words, word);
    FOR_EACH (a, c->arguments) {
        if (a.role == ROLE_FLAG)
            push_argument(&words, &a);
    }
    return words;
}

int expand(const command *c, unit *u) {
    strings words = base_command(c);
    push_dependency_flags(c, u->path, &words);
    PUSH(words, "-D__WEFTC__=2");
    if (counts_branches(c))
        PUSH(words, "-DWEFT__COUNTS_BRANCHES");
    PUSH(words, "-E");
    PUSH(words, "-w");
    PUSH(words, "-xc");
    PUSH(words, u->path);
    text expanded = {0};
    int status = run_for_output(words, u->input, &expanded);
    if (status == 0)
        u->source = read_expansion(expanded);
    return status;
}

static const char *target_of(const command *c) {
    strings words = base_command(c);
    PUSH(words, "-dumpmachine");
    text triple = {0};
    if (run_for_output(words, "/dev/null", &triple) != 0)
        return NULL;
    return copy_bytes(triple.items, strcspn(triple.items, "\r\n"));
}

parse_options parse_options_for(const command *c) {
    parse_options options = {.target = target_of(c)};
    FOR_EACH (a, c->arguments) {
        if (one_of(a.word, "-m32 -m64 -mx32 -fshort-enums -fshort-wchar -fsigned-char "
                           "-funsigned-char -fms-extensions -fblocks -fasm -fno-asm"))
            PUSH(options.flags, a.word);
    }
    return options;
}
