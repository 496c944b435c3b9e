#include "driver/driver.h"

#include "driver/hardening.h"
#include "driver/process.h"
#include "message.h"
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct job {
    const command *command;
    const driver_options *options;
    LIST(unit *) units;
    parse_options parsing;
    bool knows_target;
    bool by_clang;
} job;

static bool is_lowered(const unit *u) {
    return u->translation.code.count > 0;
}

/* Starts the compile of a file as written. Only its messages and its exit status are wanted. */
static pid_t start_check(const job *j, const unit *u) {
    strings words = base_command(j->command);
    PUSH(words, "-D__WEFTC__=1");
    /* A command that links has flags that a compile does not use. */
    if (j->by_clang && j->command->goal != GOAL_OBJECT)
        PUSH(words, "-Qunused-arguments");
    /* Many of gcc's warnings come from its optimiser. */
    if (j->by_clang || j->command->goal >= GOAL_SYNTAX || has_flag(j->command, "-w"))
        PUSH(words, "-fsyntax-only");
    else
        PUSH(words, "-c");
    const char *const rest[] = {"-g0", "-xc", u->path, "-o", temporary_path("check.o")};
    for (size_t i = 0; i < COUNT(rest); i++)
        PUSH(words, rest[i]);
    return start(words, (streams){.input = u->input});
}

static int prepare_unit(job *j, unit *u) {
    const command *c = j->command;
    int status = expand(c, u);
    if (status != 0 || !u->source->includes_weft)
        return status;
    if (!j->knows_target)
        j->parsing = parse_options_for(c);
    j->knows_target = true;
    j->by_clang = u->source->by_clang;
    bool prints = j->options->emit || c->goal == GOAL_EXPANSION;
    emit_options emitting = {.without_line_markers = prints && has_flag(c, "-P"),
                             .for_debugging = is_for_debugging(c),
                             .instruments = instruments_for(c, u->source)};
    u->translation = translate(u->source, &j->parsing, emitting);

    message_filter filter = {.hide_warnings = has_flag(c, "-w")};
    status = error_count() > 0;
    if (status != 0 && !has_final_error())
        filter.hide_unreadable = finish(start_check(j, u)) != 0;
    print_messages(filter);
    return status;
}

/* The last run has no warnings and writes no dependency files, so every source needs this one. */
static int check_other_source(const job *j, const argument *source) {
    strings words = base_command(j->command);
    push_dependency_flags(j->command, source->word, &words);
    if (j->by_clang)
        PUSH(words, "-Qunused-arguments");
    if (source->language)
        PUSH(words, format("-x%s", source->language));
    const char *const rest[] = {"-c", source->word, "-o", temporary_path("check.o")};
    for (size_t i = 0; i < COUNT(rest); i++)
        PUSH(words, rest[i]);
    return finish(start(words, (streams){0}));
}

static int check_all(const job *j) {
    int status = 0;
    FOR_EACH (a, j->command->arguments) {
        int own = a.role == ROLE_OTHER_SOURCE ? check_other_source(j, &a) : 0;
        status = status != 0 ? status : own;
    }
    FOR_EACH (u, j->units) {
        int own = finish(start_check(j, u));
        status = status != 0 ? status : own;
    }
    return status;
}

/* The user's command, with lowered files in place of theirs if `lowered` is one of them. */
static pid_t start_last_run(const job *j, const unit *lowered, const char *errors) {
    strings words = {0};
    FOR_EACH (word, j->command->compiler)
        PUSH(words, word);
    size_t next_unit = 0;
    streams redirected = {.errors = errors};
    bool includes_weft = false;
    FOR_EACH (a, j->command->arguments) {
        const unit *u = a.role == ROLE_SOURCE ? j->units.items[next_unit++] : NULL;
        includes_weft |= u && (!u->source || u->source->includes_weft) && !is_lowered(u);
        redirected.input = u && u->input ? u->input : redirected.input;
        if (u && is_lowered(u)) {
            const char *path = temporary_path(format("%s.i", stem_of(u->path)));
            write_file(path, u->translation.code);
            if (a.language)
                PUSH(words, "-xcpp-output");
            PUSH(words, path);
            if (a.language)
                PUSH(words, "-xc");
        } else if (!lowered || a.role != ROLE_DEPENDENCY) {
            push_argument(&words, &a);
        }
    }
    if (includes_weft)
        PUSH(words, "-D__WEFTC__=1");
    if (lowered)
        push_lowered_flags(j->command, lowered, &words);
    return start(words, redirected);
}

/* The usual case, one file to one object, lets the two compiles run side by side. */
static int compile_beside_check(const job *j, const unit *u) {
    const char *errors = temporary_path("errors");
    pid_t check = start_check(j, u);
    pid_t compile = start_last_run(j, u, errors);
    int check_status = finish(check);
    int status = finish(compile);
    text said = {0};
    if (check_status == 0 && read_file(errors, &said))
        fputs(said.items, stderr);
    return check_status != 0 ? check_status : status;
}

static int print_code(const job *j) {
    text all = {0};
    append(&all, "");
    FOR_EACH (u, j->units) {
        emit_options emitting = {.without_line_markers = has_flag(j->command, "-P")};
        text code = is_lowered(u) ? u->translation.code : emit(u->source, (functions){0}, emitting);
        append_bytes(&all, code.items, code.count);
    }
    const char *output = j->options->emit ? NULL : output_for(j->command, "");
    if (output) {
        write_file(output, all);
    } else if (fwrite(all.items, 1, all.count, stdout) != all.count || fflush(stdout) != 0) {
        perror("weftc: error: cannot write the output");
        return 1;
    }
    return 0;
}

static size_t file_count(const command *c) {
    size_t count = 0;
    FOR_EACH (a, c->arguments)
        count += a.role >= ROLE_SOURCE;
    return count;
}

static int produce(const job *j) {
    const command *c = j->command;
    const unit *lowered = NULL;
    FOR_EACH (u, j->units)
        lowered = is_lowered(u) ? u : lowered;
    if (!lowered && !j->options->emit)
        return finish(start_last_run(j, NULL, NULL));

    bool prints = j->options->emit || c->goal == GOAL_EXPANSION;
    bool wants_sizes = j->options->frame_sizes || j->options->max_frame > 0;
    if (file_count(c) == 1 && c->goal == GOAL_OBJECT && !prints && !wants_sizes)
        return compile_beside_check(j, lowered);
    int status = check_all(j);
    FOR_EACH (u, j->units) {
        if (status == 0 && wants_sizes && u->translation.async_functions.count > 0)
            status = check_frame_sizes(c, u, j->options);
    }
    if (status != 0)
        return status;
    return prints ? print_code(j) : finish(start_last_run(j, lowered, NULL));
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
static bool overwrites_input(const command *c) {
    struct stat output;
    return c->output && stat(c->output, &output) == 0 && S_ISREG(output.st_mode) &&
           is_input(c, &output);
}

static void remove_outputs(const job *j) {
    FOR_EACH (u, j->units) {
        const char *output = output_for(j->command, u->path);
        struct stat status;
        if (output && lstat(output, &status) == 0 && S_ISREG(status.st_mode) &&
            !is_input(j->command, &status))
            unlink(output);
    }
}

static unit *new_unit(const char *path) {
    unit *u = NEW(unit);
    u->path = path;
    text input = {0};
    if (equal(path, "-") && read_file("/dev/stdin", &input)) {
        u->input = temporary_path("input");
        write_file(u->input, input);
    }
    return u;
}

int drive(const command *c, const driver_options *options) {
    if (overwrites_input(c)) {
        fprintf(stderr, "weftc: error: the output %s is also an input\n", c->output);
        return 1;
    }
    job j = {.command = c, .options = options};
    FOR_EACH (a, c->arguments) {
        if (a.role == ROLE_SOURCE)
            PUSH(j.units, new_unit(a.word));
    }
    if (c->goal == GOAL_OTHER && !options->emit)
        return finish(start_last_run(&j, NULL, NULL));

    int status = 0;
    FOR_EACH (u, j.units) {
        int own = prepare_unit(&j, u);
        status = status != 0 ? status : own;
    }
    if (status == 0)
        status = produce(&j);
    if (status != 0 && !options->emit)
        remove_outputs(&j);
    return status;
}
