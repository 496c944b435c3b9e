/* The names of the files that a command makes. */
#include "driver/driver.h"

#include <sys/stat.h>
#include <unistd.h>

const char *output_for(const command *c, const char *source) {
    if (c->goal == GOAL_SYNTAX)
        return NULL;
    if (c->output)
        return equal(c->output, "-") ? NULL : c->output;
    bool is_llvm = has_flag(c, "-emit-llvm");
    switch (c->goal) {
    case GOAL_PROGRAM:
        return "a.out";
    case GOAL_OBJECT:
        return format("%s.%s", stem_of(source), is_llvm ? "bc" : "o");
    case GOAL_ASSEMBLY:
        return format("%s.%s", stem_of(source), is_llvm ? "ll" : "s");
    case GOAL_ANALYSIS:
        return format("%s.plist", stem_of(source));
    default:
        return NULL;
    }
}

static const char *without_suffix(const char *path) {
    return copy_bytes(path, (size_t)(suffix_of(path) - path));
}

const char *side_stem_for(const command *c, const char *source) {
    bool is_named = c->output && !one_of(c->output, "- /dev/null");
    if (c->goal != GOAL_PROGRAM)
        return is_named ? without_suffix(c->output) : stem_of(source);
    const char *program = is_named && !equal(c->output, "a.out") ? c->output : "a";
    if (c->file_count == 1 && equal(base_of(program), stem_of(source)))
        return program;
    return format("%s-%s", program, stem_of(source));
}

void push_dependency_flags(const command *c, const char *source, bool by_clang, strings *words) {
    push_role(words, c, ROLE_DEPENDENCY);
    bool by_driver = has_flag(c, "-MD -MMD");
    if (by_driver && !find_flag(c, "-MF")) {
        const char *stem = by_clang ? stem_of(source) : side_stem_for(c, source);
        PUSH(*words, "-MF");
        PUSH(*words, format("%s.d", c->output ? without_suffix(c->output) : stem));
    }
    /* gcc's preprocessor is not told the output when it is asked directly, but clang's is. */
    bool names_output =
        by_driver || (by_clang && (find_flag(c, "-Wp,-MD") || find_flag(c, "-Wp,-MMD")));
    if (names_output && (by_clang || c->goal != GOAL_EXPANSION) && !find_flag(c, "-MT") &&
        !find_flag(c, "-MQ")) {
        PUSH(*words, "-MQ");
        PUSH(*words, c->output ? c->output : format("%s.o", stem_of(source)));
    }
}

static bool is_input(const command *c, const struct stat *output) {
    FOR_EACH (a, c->arguments) {
        struct stat input;
        if (a.role >= ROLE_SOURCE && stat(a.word, &input) == 0 && input.st_dev == output->st_dev &&
            input.st_ino == output->st_ino)
            return true;
    }
    return false;
}

/* The compiler refuses to write over an input, but here it would not see the two together. */
bool overwrites_input(const command *c) {
    struct stat output;
    return c->output && stat(c->output, &output) == 0 && S_ISREG(output.st_mode) &&
           is_input(c, &output);
}

void remove_output(const command *c, const char *source) {
    const char *output = output_for(c, source);
    struct stat status;
    if (output && lstat(output, &status) == 0 && S_ISREG(status.st_mode) && !is_input(c, &status))
        unlink(output);
}
