/* The run that makes the output: the user's own command, changed as little as it can be. */
#include "driver/driver.h"

/* With these, clang copies the path of its input into the object. */
#define RECORDING_FLAGS                                                                            \
    "-frecord-command-line -grecord-command-line -frecord-gcc-switches -grecord-gcc-switches "     \
    "-fcoverage-mapping"

static bool saves_temporaries(const command *c) {
    return find_flag(c, "-save-temps") || find_flag(c, "--save-temps");
}

/* Where the compiler would have kept its own expansion. */
static const char *saved_path(const command *c, const unit *u) {
    const char *stem = side_stem_for(c, u->path);
    if (!u->by_clang)
        return format("%s.i", has_flag(c, "-save-temps=cwd") ? base_of(stem) : stem);
    const char *output = c->output && has_flag(c, "-save-temps=obj") ? c->output : "";
    return format("%.*s%s.i", (int)(base_of(output) - output), output, stem_of(u->path));
}

/* gcc names its dumps for the input. clang takes the source's name for its debug information from
 * the first line marker, but only if the input is a `.i` file. */
static const char *name_for_copy(const unit *u) {
    return u->by_clang ? format("%s.i", stem_of(u->path)) : base_of(u->path);
}

static void push_text(const command *c, const unit *u, strings *words, streams *redirected) {
    text code =
        is_lowered(u) ? u->translation.code : emit(u->source, (functions){0}, (emit_options){0});
    const char *path = temporary_file(name_for_copy(u), code);
    if (saves_temporaries(c))
        write_file(saved_path(c, u), code);
    bool compiles_one = c->file_count == 1 && (c->goal == GOAL_OBJECT || c->goal == GOAL_ASSEMBLY);
    if (!u->by_clang || !compiles_one || !has_flag(c, RECORDING_FLAGS)) {
        PUSH(*words, path);
        return;
    }
    redirected->input = path;
    push_words(words, "- -Xclang -main-file-name -Xclang");
    PUSH(*words, u->path);
    if (!c->output) {
        PUSH(*words, "-o");
        PUSH(*words, output_for(c, u->path));
    }
}

static bool has_role(const command *c, argument_role role) {
    strings words = {0};
    push_role(&words, c, role);
    return words.count > 0;
}

/* Another run has dealt with these. */
static bool is_left_out(const argument *a) {
    return a->role == ROLE_DEPENDENCY || a->role == ROLE_REPORT || a->role == ROLE_PRELUDE;
}

pid_t start_last_run(const command *c, units all, const char *errors) {
    const unit *lowered = NULL;
    FOR_EACH (u, all)
        lowered = is_lowered(u) ? u : lowered;
    bool expands_all = lowered && has_role(c, ROLE_PRELUDE);

    strings words = {0};
    streams redirected = {.errors = errors};
    size_t next_unit = 0;
    bool includes_weft = false;
    bool is_language_changed = false;
    FOR_EACH (a, c->arguments) {
        const unit *u = is_c_file(&a) ? all.items[next_unit++] : NULL;
        if (u && (is_lowered(u) || (expands_all && !u->is_header))) {
            push_words(&words, "-x cpp-output");
            is_language_changed = true;
            push_text(c, u, &words, &redirected);
            continue;
        }
        /* Only now, since gcc warns of a `-x` after the last file. */
        if (a.role >= ROLE_SOURCE && is_language_changed) {
            push_words(&words, format("-x %s", a.language ? a.language : "none"));
            is_language_changed = false;
        }
        includes_weft |= u && (!u->source || u->source->includes_weft);
        redirected.input = u && u->input ? u->input : redirected.input;
        if (u)
            PUSH(words, u->path);
        else if (!lowered || !is_left_out(&a))
            push_argument(&words, &a);
    }
    if (includes_weft)
        PUSH(words, "-D__WEFTC__=1");
    if (lowered) {
        push_lowered_flags(c, lowered, &words);
        PUSH(words, "-w");
    }
    return start_compiler(c, words, redirected);
}
