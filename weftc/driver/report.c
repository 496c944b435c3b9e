/* The runs whose output is thrown away: they give the messages and the dependency file. */
#include "driver/driver.h"

#include "driver/findings.h"

static bool wants_analyzer(const command *c) {
    bool is_on = false;
    FOR_EACH (a, c->arguments)
        is_on = equal(a.word, "-fanalyzer") || (is_on && !equal(a.word, "-fno-analyzer"));
    return is_on;
}

/* Whether the compiler may have something to say of how values flow through a defer. */
static bool follows_values(const command *c, const unit *u) {
    if (!has_defers(u) || c->goal >= GOAL_EXPANSION || has_flag(c, "-w") ||
        (c->goal == GOAL_SYNTAX && !u->by_clang))
        return false;
    FOR_EACH (a, c->arguments) {
        if (one_of(a.word, "-Wall -Wextra -W -Wmost -Weverything") || is_flow_warning(a.word))
            return true;
    }
    return wants_analyzer(c);
}

/* From version 13, gcc can put its messages in a file that is named for the output. */
static bool files_messages(const command *c) {
    const char *form = message_format(c);
    return (form && strstr(form, "-file")) || find_flag(c, "-fdiagnostics-add-output=") ||
           find_flag(c, "-fdiagnostics-set-output=");
}

bool report_needs_output(const command *c) {
    return (find_flag(c, "-MJ") || files_messages(c)) &&
           (c->goal == GOAL_OBJECT || c->goal == GOAL_ASSEMBLY);
}

/* clang gives these warnings only as it generates code. */
static bool has_late_warnings(const command *c, const unit *u) {
    if (find_flag(c, "-Wframe-larger-than"))
        return true;
    if (!u || !u->source)
        return false;
    for (const token *t = u->source->first; t < u->source->last; t++) {
        if (t->kind == TOKEN_NAME && !t->in_system_header && is(t + 1, "(") &&
            is_any(t, ASM_WORDS " warning __warning__") && !strstr(t->file->path, "weft/"))
            return true;
    }
    return false;
}

/* Says how far the run goes, and where its output lands. */
static void push_ending(const command *c, const unit *u, const char *source, bool by_clang,
                        strings *words) {
    const char *output = temporary_path(format("%s.o", stem_of(source)));
    if (c->goal == GOAL_PROGRAM && files_messages(c)) {
        push_words(words, "-dumpbase-ext .c -dumpdir ./ -dumpbase");
        PUSH(*words, format("%s%s", side_stem_for(c, source), suffix_of(source)));
    }
    if (c->goal == GOAL_EXPANSION) {
        PUSH(*words, "-E");
    } else if (c->goal >= GOAL_SYNTAX) {
        PUSH(*words, "-fsyntax-only");
        return;
    } else if (report_needs_output(c) && output_for(c, source)) {
        PUSH(*words, c->goal == GOAL_ASSEMBLY ? "-S" : "-c");
        output = output_for(c, source);
    } else if (by_clang ? !has_late_warnings(c, u) : has_flag(c, "-w")) {
        /* Many of gcc's warnings come from its optimiser, but hardly any of clang's. */
        PUSH(*words, "-fsyntax-only");
    } else {
        push_words(words, c->goal == GOAL_ASSEMBLY ? "-g0 -S" : "-g0 -c");
    }
    PUSH(*words, "-o");
    PUSH(*words, output);
}

/* `u` is NULL for a file in another language. */
static strings flags_as_written(const command *c, const unit *u, const char *source,
                                bool by_clang) {
    strings words = {0};
    FOR_EACH (a, c->arguments) {
        /* clang warns of the flags that a command does not use, and here it assembles nothing. */
        if (by_clang && c->goal == GOAL_OBJECT && starts_with_any(a.word, "-Wa, -Xassembler") &&
            !report_needs_output(c))
            continue;
        if (a.role == ROLE_FLAG || a.role == ROLE_PRELUDE || a.role == ROLE_REPORT ||
            (a.role == ROLE_LINK && c->goal != GOAL_PROGRAM))
            push_argument(&words, &a);
    }
    if (by_clang && c->goal == GOAL_PROGRAM)
        PUSH(words, "-Qunused-arguments");
    push_dependency_flags(c, source, by_clang, &words);
    push_ending(c, u, source, by_clang, &words);
    return words;
}

static strings words_as_written(const command *c, const unit *u) {
    strings words = flags_as_written(c, u, u->path, u->by_clang);
    push_words(&words, u->is_header ? "-D__WEFTC__=1 -xc-header" : "-D__WEFTC__=1 -xc");
    PUSH(words, u->path);
    return words;
}

static strings words_for_analysis(const command *c, const unit *u) {
    strings words = {0};
    FOR_EACH (a, c->arguments) {
        bool is_stop = starts_with_any(a.word, "-Wfatal-errors -fmax-errors= -ferror-limit=");
        if ((a.role == ROLE_FLAG && !is_stop) ||
            starts_with_any(a.word, "-fanalyzer -fno-analyzer -fdiagnostics-format="))
            push_argument(&words, &a);
    }
    push_lowered_flags(c, u, &words);
    if (u->by_clang)
        push_words(&words, "-fsyntax-only -ferror-limit=0");
    else
        push_ending(c, u, u->path, false, &words);
    push_words(&words, "-x cpp-output");
    PUSH(words, temporary_file(base_of(u->path), translate_for_analysis(u->source, &u->parsing)));
    return words;
}

static int report_with_defers(const command *c, const unit *u) {
    streams first = {.input = u->input, .errors = temporary_path("as-written")};
    streams second = {.output = "/dev/null", .errors = temporary_path("analysis")};
    pid_t as_written = start_compiler(c, with_colour(c, words_as_written(c, u)), first);
    int analysis_status =
        finish(start_compiler(c, with_colour(c, words_for_analysis(c, u)), second));
    int status = finish(as_written);

    findings said = read_findings(contents_of(first.errors), status);
    findings analysis = read_findings(contents_of(second.errors), analysis_status);
    correct_findings(&said, &analysis, u, u->by_clang);
    return print_findings(&said, stderr);
}

/* Messages in JSON or SARIF cannot be merged, so all come from the text that has the defers. */
static int report_from_analysis(const command *c, const unit *u) {
    strings words = words_as_written(c, u);
    push_words(&words, "-w -fsyntax-only -fdiagnostics-format=text");
    finish(start_compiler(c, words, (streams){.input = u->input, .errors = "/dev/null"}));
    return finish(start_compiler(c, words_for_analysis(c, u), (streams){0}));
}

int report_on(const command *c, const unit *u) {
    if (follows_values(c, u) && !message_format(c))
        return report_with_defers(c, u);
    if (follows_values(c, u) && wants_analyzer(c))
        return report_from_analysis(c, u);
    return finish(start_compiler(c, words_as_written(c, u), (streams){.input = u->input}));
}

int report_on_other(const command *c, const argument *source, bool by_clang) {
    strings words = flags_as_written(c, NULL, source->word, by_clang);
    if (source->language)
        PUSH(words, format("-x%s", source->language));
    PUSH(words, source->word);
    return finish(start_compiler(c, words, (streams){0}));
}

int report_errors(const command *c, const unit *u) {
    strings words = {0};
    push_role(&words, c, ROLE_FLAG);
    push_role(&words, c, ROLE_PRELUDE);
    push_words(&words, "-D__WEFTC__=1 -w -fsyntax-only -xc");
    PUSH(words, u->path);
    return finish(start_compiler(c, words, (streams){.input = u->input}));
}
