/* What all the runs of the compiler share. */
#include "driver/driver.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    /* Well within every system's limit on a command and its environment. */
    LONGEST_COMMAND = 30000
};

pid_t start_compiler(const command *c, strings arguments, streams redirected) {
    strings words = {0};
    FOR_EACH (word, c->compiler)
        PUSH(words, word);
    size_t length = 0;
    FOR_EACH (word, arguments)
        length += strlen(word) + 1;
    if (length > LONGEST_COMMAND) {
        PUSH(words, format("@%s", temporary_file("arguments", as_response(arguments))));
        return start(words, redirected);
    }
    FOR_EACH (word, arguments)
        PUSH(words, word);
    return start(words, redirected);
}

void push_lowered_flags(const command *c, const unit *u, strings *words) {
    /* The preprocessor has converted the text already. */
    if (find_flag(c, "-finput-charset="))
        PUSH(*words, "-finput-charset=UTF-8");
    if (!u->by_clang)
        return;
    PUSH(*words, "-Qunused-arguments");
    /* Lowering adds blocks, and clang allows only 256 levels of them. */
    PUSH(*words, format("-fbracket-depth=%d", 8 * MOST_NESTING));
}

strings with_colour(const command *c, strings words) {
    const char *terminal = getenv("TERM");
    const argument *choice = find_flag(c, "-fdiagnostics-color=");
    bool is_chosen =
        (choice && !equal(choice->word, "-fdiagnostics-color=auto")) ||
        has_flag(c, "-fno-diagnostics-color -fno-color-diagnostics -fdiagnostics-plain-output");
    if (!is_chosen && isatty(STDERR_FILENO) && terminal && !equal(terminal, "dumb"))
        PUSH(words, "-fdiagnostics-color=always");
    return words;
}

message_filter filter_for(const command *c) {
    const char *form = message_format(c);
    return (message_filter){.hide_warnings = has_flag(c, "-w"),
                            .as_json = form && one_of(form, "json json-stderr")};
}
