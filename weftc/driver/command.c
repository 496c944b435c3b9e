#include "driver/command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_RESPONSE_FILES = 2000
};

#define FLAGS_WITH_VALUE                                                                           \
    "-o -x -D -U -I -L -l -A -B -F -G -T -u -e -z -MF -MT -MQ -MJ -include -imacros -isystem "     \
    "-iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib "            \
    "-iframework -include-pch -isystem-after -ivfsoverlay --sysroot --param -specs --specs "       \
    "-wrapper -Xlinker -Xassembler -Xpreprocessor -Xclang -Xanalyzer -mllvm -target -arch "        \
    "-framework -aux-info -dumpbase -dumpbase-ext -dumpdir -gcc-toolchain -resource-dir -rpath "   \
    "-install_name --serialize-diagnostics -serialize-diagnostics --output --language --include "  \
    "--define-macro --include-directory --config"

#define OTHER_SOURCE_SUFFIXES ".cc .cpp .cxx .c++ .C .m .mm .S .sx .i .ii"

/* Splits as gcc does: at white space, with both kinds of quote and with backslashes. */
static strings split_response(const char *at) {
    strings words = {0};
    for (;;) {
        while (isspace((unsigned char)*at))
            at++;
        if (!*at)
            return words;
        text word = {0};
        append(&word, "");
        for (char quote = '\0'; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1])
                append_bytes(&word, ++at, 1);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? '\0' : *at);
            else
                append_bytes(&word, at, 1);
        }
        PUSH(words, word.items);
    }
}

static void read_responses(strings words, strings *all, int *opened) {
    FOR_EACH (word, words) {
        text contents = {0};
        if (word[0] != '@' || !read_file(word + 1, &contents)) {
            PUSH(*all, word);
            continue;
        }
        if (++*opened > MOST_RESPONSE_FILES) {
            fprintf(stderr, "weftc: error: more than %d response files, the last being %s\n",
                    MOST_RESPONSE_FILES, word + 1);
            exit(1);
        }
        read_responses(split_response(contents.items), all, opened);
    }
}

static const char *base_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *suffix_of(const char *path) {
    const char *dot = strrchr(base_of(path), '.');
    return dot ? dot : path + strlen(path);
}

const char *stem_of(const char *path) {
    return copy_bytes(base_of(path), (size_t)(suffix_of(path) - base_of(path)));
}

/* Tells the `gcc` of `ccache gcc x.c` from the `x.c` of `gcc x.c`. */
static bool is_program(const char *word) {
    if (word[0] == '-' || word[0] == '@' ||
        one_of(suffix_of(word), ".c .h .i .s .S .o .a .so .lo .obj .cc .cpp .cxx .C .m .dylib") ||
        strstr(base_of(word), ".so."))
        return false;
    return access(word, F_OK) != 0 || access(word, X_OK) == 0;
}

static argument_role role_of(const char *flag) {
    if (one_of(flag, "-MD -MMD -MP -MG") || starts_with(flag, "-MF") || starts_with(flag, "-MT") ||
        starts_with(flag, "-MQ") || starts_with(flag, "-Wp,-MD,") || starts_with(flag, "-Wp,-MMD,"))
        return ROLE_DEPENDENCY;
    if (one_of(flag, "-c -S -E -fsyntax-only -v -H -P -C -CC -dD -dN -dI -dU -Xlinker -aux-info "
                     "-dumpbase -dumpbase-ext -dumpdir -fdirectives-only --output -emit-llvm") ||
        starts_with(flag, "-save-temps") || starts_with(flag, "-l") || starts_with(flag, "-Wl,") ||
        starts_with(flag, "-MJ") || starts_with(flag, "-o") || starts_with(flag, "-x") ||
        starts_with(flag, "--output=") || starts_with(flag, "-fopt-info") ||
        starts_with(flag, "-fdump-") || starts_with(flag, "-Rpass") || starts_with(flag, "-ftime-"))
        return ROLE_LAST_RUN;
    return ROLE_FLAG;
}

static goal goal_of(const char *flag) {
    if (one_of(flag, "-M -MM -dM -### --version --help"))
        return GOAL_OTHER;
    if (equal(flag, "-E"))
        return GOAL_EXPANSION;
    if (equal(flag, "-fsyntax-only"))
        return GOAL_SYNTAX;
    return equal(flag, "-S") ? GOAL_ASSEMBLY : equal(flag, "-c") ? GOAL_OBJECT : GOAL_PROGRAM;
}

static void read_flag(command *c, argument *flag, const char **language) {
    flag->role = role_of(flag->word);
    c->goal = goal_of(flag->word) > c->goal ? goal_of(flag->word) : c->goal;
    const char *value = flag->value ? flag->value : flag->word + 2;
    if (starts_with(flag->word, "--output="))
        c->output = flag->word + strlen("--output=");
    else if (starts_with(flag->word, "-o") || equal(flag->word, "--output"))
        c->output = value;
    else if (starts_with(flag->word, "-x") || equal(flag->word, "--language"))
        *language = equal(value, "none") ? NULL : value;
}

command read_command(strings words) {
    command c = {0};
    size_t next = 0;
    while (next < words.count && (next == 0 || is_program(words.items[next])))
        PUSH(c.compiler, words.items[next++]);
    strings rest = {0};
    read_responses((strings){words.items + next, words.count - next, 0}, &rest, &(int){0});

    const char *language = NULL;
    for (size_t i = 0; i < rest.count; i++) {
        argument a = {.word = rest.items[i], .language = language};
        if (a.word[0] == '-' && a.word[1]) {
            if (one_of(a.word, FLAGS_WITH_VALUE) && i + 1 < rest.count)
                a.value = rest.items[++i];
            read_flag(&c, &a, &language);
        } else {
            bool is_c = language ? equal(language, "c") : equal(suffix_of(a.word), ".c");
            bool is_compiled = language || one_of(suffix_of(a.word), OTHER_SOURCE_SUFFIXES);
            a.role = is_c ? ROLE_SOURCE : is_compiled ? ROLE_OTHER_SOURCE : ROLE_INPUT;
            c.source_count += is_c;
        }
        PUSH(c.arguments, a);
    }
    return c;
}

const argument *find_flag(const command *c, const char *prefix) {
    for (size_t i = c->arguments.count; i-- > 0;) {
        if (starts_with(c->arguments.items[i].word, prefix))
            return &c->arguments.items[i];
    }
    return NULL;
}

bool has_flag(const command *c, const char *flag) {
    FOR_EACH (a, c->arguments) {
        if (equal(a.word, flag))
            return true;
    }
    return false;
}

bool is_for_debugging(const command *c) {
    bool has_variables = false;
    FOR_EACH (a, c->arguments) {
        if (one_of(a.word, "-g -g2 -g3 -ggdb -ggdb2 -ggdb3 -gdwarf") ||
            starts_with(a.word, "-gdwarf-"))
            has_variables = true;
        else if (one_of(a.word, "-g0 -g1 -ggdb0 -ggdb1 -gline-tables-only"))
            has_variables = false;
    }
    const argument *level = find_flag(c, "-O");
    return has_variables && (!level || one_of(level->word, "-O0 -Og"));
}

void push_argument(strings *words, const argument *a) {
    PUSH(*words, a->word);
    if (a->value)
        PUSH(*words, a->value);
}

const char *output_for(const command *c, const char *source) {
    if (c->goal == GOAL_SYNTAX)
        return NULL;
    if (c->output)
        return equal(c->output, "-") ? NULL : c->output;
    if (c->goal == GOAL_OBJECT || c->goal == GOAL_ASSEMBLY)
        return format("%s.%s", stem_of(source), c->goal == GOAL_OBJECT ? "o" : "s");
    return c->goal == GOAL_PROGRAM ? "a.out" : NULL;
}

void push_dependency_flags(const command *c, const char *source, strings *words) {
    FOR_EACH (a, c->arguments) {
        if (a.role == ROLE_DEPENDENCY)
            push_argument(words, &a);
    }
    bool by_driver = has_flag(c, "-MD") || has_flag(c, "-MMD");
    if (by_driver && !find_flag(c, "-MF")) {
        const char *output = c->output;
        PUSH(*words, "-MF");
        PUSH(*words, output ? format("%.*s.d", (int)(suffix_of(output) - output), output)
                            : format("%s.d", stem_of(source)));
    }
    if (by_driver && c->goal != GOAL_EXPANSION && !find_flag(c, "-MT") && !find_flag(c, "-MQ")) {
        PUSH(*words, "-MQ");
        PUSH(*words, c->output ? c->output : format("%s.o", stem_of(source)));
    }
}
