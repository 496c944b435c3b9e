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
    "--define-macro --undefine-macro --include-directory --imacros --config --analyzer-output "    \
    "-imultiarch -iwithsysroot -working-directory --library-directory --for-linker"

/* These print something or write a file of their own, or need the name of the real output. */
#define LAST_RUN_FLAGS                                                                             \
    "-c -S -E -fsyntax-only -v -P -C -CC -dD -dN -dI -dU -Q -aux-info -fdirectives-only "          \
    "-fpch-preprocess -frewrite-includes -emit-llvm -emit-ast -emit-pch -fmem-report "             \
    "-fbranch-probabilities --compile --assemble --preprocess --verbose"
#define LAST_RUN_PREFIXES                                                                          \
    "-o --output -x --language -save-temps --save-temps -save-stats -dumpbase -dumpdir -time "     \
    "-fopt-info -fdump- -Rpass -ftime- -fproc-stat-report -fprofile-use -fprofile-note "           \
    "-fauto-profile -fsave-optimization-record -foptimization-record- --analyze -Xanalyzer"
#define REPORT_PREFIXES                                                                            \
    "-MJ -fdiagnostics-format= -fdiagnostics-add-output= -fdiagnostics-set-output= "               \
    "-serialize-diagnostics --serialize-diagnostics -fanalyzer -fno-analyzer -fdump-analyzer"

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

text as_response(strings words) {
    text contents = {0};
    FOR_EACH (word, words) {
        append(&contents, "\"");
        for (const char *at = word; *at; at++) {
            append(&contents, strchr("\"\\", *at) ? "\\" : "");
            append_bytes(&contents, at, 1);
        }
        append(&contents, "\"\n");
    }
    return contents;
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

const char *base_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *suffix_of(const char *path) {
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
    if (one_of(flag, "-H --trace-includes") || starts_with_any(flag, REPORT_PREFIXES))
        return ROLE_REPORT;
    if (one_of(flag, "-MD -MMD -MP -MG") || starts_with_any(flag, "-MF -MT -MQ"))
        return ROLE_DEPENDENCY;
    if (one_of(flag, LAST_RUN_FLAGS) || starts_with_any(flag, LAST_RUN_PREFIXES))
        return ROLE_LAST_RUN;
    return starts_with_any(flag, "-l -Wl, -Xlinker") ? ROLE_LINK : ROLE_FLAG;
}

/* The role of a flag that the compiler hands on to one of its tools, as `passer` asks. */
static argument_role passed_role(const char *passer, const char *flag) {
    if (one_of(passer, "-Wa, -Xassembler")) {
        bool lists = starts_with_any(flag, "-a --listing --MD --statistics -v --version");
        return lists && !equal(flag, "-arch") ? ROLE_LAST_RUN : ROLE_FLAG;
    }
    if (equal(passer, "-Xclang") && one_of(flag, "-include -include-pch -imacros"))
        return ROLE_PRELUDE;
    return role_of(flag);
}

static goal goal_of(const char *flag) {
    if (one_of(flag, "-M -MM -dM -### --version --help --dependencies --user-dependencies"))
        return GOAL_OTHER;
    if (one_of(flag, "-E --preprocess"))
        return GOAL_EXPANSION;
    if (equal(flag, "-fsyntax-only"))
        return GOAL_SYNTAX;
    if (equal(flag, "--analyze"))
        return GOAL_ANALYSIS;
    if (one_of(flag, "-S --assemble"))
        return GOAL_ASSEMBLY;
    return one_of(flag, "-c --compile") ? GOAL_OBJECT : GOAL_PROGRAM;
}

/* Adds `-Wp,A,B` or `-Wa,A,B`, in pieces where A and B are for different runs. */
static void add_list(command *c, const char *list, const char *language) {
    const char *passer = copy_bytes(list, strlen("-Wp,"));
    argument piece = {0};
    for (const char *at = list + strlen(passer) - 1; *at;) {
        const char *item = copy_bytes(at + 1, strcspn(at + 1, ","));
        at += 1 + strlen(item);
        argument_role role = item[0] == '-' && item[1] ? passed_role(passer, item) : piece.role;
        if (piece.word && role == piece.role) {
            piece.word = format("%s,%s", piece.word, item);
            continue;
        }
        if (piece.word)
            PUSH(c->arguments, piece);
        piece = (argument){role, format("%s%s", passer, item), NULL, language};
    }
    PUSH(c->arguments, piece);
}

/* In `-Xclang -include -Xclang FILE`, the second pair goes wherever the first does. */
static argument_role role_of_pair(const command *c, const argument *pair) {
    if ((pair->value[0] == '-' && pair->value[1]) || c->arguments.count == 0)
        return passed_role(pair->word, pair->value);
    const argument *previous = &c->arguments.items[c->arguments.count - 1];
    return equal(previous->word, pair->word) ? previous->role : ROLE_FLAG;
}

/* The value of a flag in any of its spellings, or NULL for another flag. */
static const char *value_of(const argument *flag, const char *letter, const char *name) {
    if (starts_with(flag->word, letter) || equal(flag->word, name))
        return flag->value ? flag->value : flag->word + strlen(letter);
    return starts_with(flag->word, format("%s=", name)) ? flag->word + strlen(name) + 1 : NULL;
}

static void add_flag(command *c, argument flag, const char **language) {
    if (starts_with_any(flag.word, "-Wp, -Wa,")) {
        add_list(c, flag.word, *language);
        return;
    }
    bool is_pair = flag.value && one_of(flag.word, "-Xclang -Xpreprocessor -Xassembler");
    flag.role = is_pair ? role_of_pair(c, &flag) : role_of(flag.word);
    c->goal = goal_of(flag.word) > c->goal ? goal_of(flag.word) : c->goal;
    const char *output = value_of(&flag, "-o", "--output");
    c->output = output ? output : c->output;
    const char *named = value_of(&flag, "-x", "--language");
    if (named)
        *language = equal(named, "none") ? NULL : named;
    flag.language = *language;
    PUSH(c->arguments, flag);
}

static argument_role role_of_file(const argument *file) {
    const char *suffix = suffix_of(file->word);
    if (file->language ? equal(file->language, "c") : equal(suffix, ".c"))
        return ROLE_SOURCE;
    if (file->language ? equal(file->language, "c-header") : equal(suffix, ".h"))
        return ROLE_HEADER;
    return file->language || one_of(suffix, OTHER_SOURCE_SUFFIXES) ? ROLE_OTHER_SOURCE : ROLE_INPUT;
}

static void add_argument(command *c, argument a) {
    c->source_count += is_c_file(&a);
    c->file_count += a.role >= ROLE_SOURCE;
    PUSH(c->arguments, a);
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
            add_flag(&c, a, &language);
        } else {
            a.role = role_of_file(&a);
            add_argument(&c, a);
        }
    }
    return c;
}

command narrow_command(const command *c, size_t index) {
    command narrow = {.compiler = c->compiler, .goal = c->goal, .output = c->output};
    FOR_EACH (a, c->arguments) {
        /* gcc would warn of a `-x` after the last file. */
        bool is_idle = a_at > index && starts_with_any(a.word, "-x --language");
        if (a_at == index || (a.role < ROLE_SOURCE && !is_idle))
            add_argument(&narrow, a);
    }
    return narrow;
}

const argument *find_flag(const command *c, const char *prefix) {
    for (size_t i = c->arguments.count; i-- > 0;) {
        if (starts_with(c->arguments.items[i].word, prefix))
            return &c->arguments.items[i];
    }
    return NULL;
}

bool has_flag(const command *c, const char *flags) {
    FOR_EACH (a, c->arguments) {
        if (one_of(a.word, flags))
            return true;
    }
    return false;
}

const char *message_format(const command *c) {
    const argument *flag = find_flag(c, "-fdiagnostics-format=");
    const char *name = flag ? strchr(flag->word, '=') + 1 : "text";
    return one_of(name, "text clang msvc vi") ? NULL : name;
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

void push_role(strings *words, const command *c, argument_role role) {
    FOR_EACH (a, c->arguments) {
        if (a.role == role)
            push_argument(words, &a);
    }
}
