/* Decides which findings the defers make untrue, and which they add. */
#include "driver/findings.h"

#include <stdlib.h>
#include <sys/stat.h>

#define FLOW_WARNINGS                                                                              \
    "uninitialized maybe-uninitialized sometimes-uninitialized conditional-uninitialized "         \
    "use-after-free free-nonheap-object mismatched-dealloc dangling-pointer return-local-addr "    \
    "null-dereference array-bounds stringop- format-overflow format-truncation thread-safety "     \
    "analyzer-"

/* "-Werror=x", "-Werror,-Wx", "-Wx" and "clang-diagnostic-x,..." all give "x". */
static const char *warning_name(const char *name) {
    static const char *const prefixes[] = {"-Werror=", "-Werror,", "-W", "clang-diagnostic-",
                                           "clang-"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        name += starts_with(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    return name;
}

bool is_flow_warning(const char *name) {
    return warning_name(name) != name && starts_with_any(warning_name(name), FLOW_WARNINGS);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat x;
    struct stat y;
    return equal(a, b) ||
           (stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino);
}

static bool is_near_defer(const char *path, unsigned line, const unit *u) {
    FOR_EACH (fn, u->translation.deferring_functions) {
        if (line >= fn->first->line && line <= fn->last->line &&
            is_same_file(path, fn->name->file->path))
            return true;
    }
    return false;
}

/* Whether a line of a finding names a place that a defer can affect. An analyser follows calls, so
 * for it that is the whole file. */
static bool names_affected_place(const char *line, const unit *u, bool follows_calls) {
    const char *plain = without_colour(line);
    const char *inlined = strstr(plain, "inlined from ") ? strstr(plain, " at ") : NULL;
    const char *path;
    unsigned number;
    return read_place(inlined ? inlined + strlen(" at ") : plain, &path, &number) &&
           (is_near_defer(path, number, u) || (follows_calls && is_same_file(path, u->path)));
}

/* For a warning inside a macro, gcc may give only the macro's line and "In function 'NAME'". */
static bool names_deferring_function(const finding *f, const unit *u) {
    const char *context = without_colour(f->context);
    FOR_EACH (fn, u->translation.deferring_functions) {
        const char *name = fn->name->word->text;
        if (strstr(context, format("'%s'", name)) ||
            strstr(context, format("\u2018%s\u2019", name)))
            return true;
    }
    return false;
}

static bool is_affected(const finding *f, const unit *u) {
    if (names_deferring_function(f, u))
        return true;
    bool follows_calls = starts_with(warning_name(f->tag), "analyzer-");
    strings context = lines_of((text){(char *)f->context, strlen(f->context), 0});
    FOR_EACH (line, context) {
        if (names_affected_place(line, u, follows_calls))
            return true;
    }
    FOR_EACH (line, f->lines) {
        if (names_affected_place(line, u, follows_calls))
            return true;
    }
    return false;
}

/* A warning inside a macro stands at the macro's definition, with a note at its use. */
static bool mentions(const finding *f, const char *path, unsigned number) {
    FOR_EACH (line, f->lines) {
        const char *plain = without_colour(line);
        const char *own_path;
        unsigned own_number;
        if ((line_at == 0 || strstr(plain, "in expansion of macro")) &&
            read_place(plain, &own_path, &own_number) && own_number == number &&
            is_same_file(own_path, path))
            return true;
    }
    return false;
}

/* What a finding says, without its place. */
static const char *message_of(const finding *f) {
    const char *rest =
        read_place(without_colour(f->lines.items[0]), &(const char *){0}, &(unsigned){0});
    return rest ? rest + strspn(rest, ":0123456789") : "";
}

static bool is_same_finding(const finding *written, const finding *analysed, const unit *u) {
    if (!*written->tag || !equal(written->tag, analysed->tag))
        return false;
    return mentions(written, analysed->path, analysed->line) ||
           (!is_near_defer(written->path, written->line, u) &&
            names_deferring_function(written, u) && equal(written->context, analysed->context) &&
            equal(message_of(written), message_of(analysed)));
}

static bool is_confirmed(const finding *written, const findings *analysis, const unit *u) {
    FOR_EACH (f, analysis->all) {
        if (is_same_finding(written, f, u))
            return true;
    }
    return false;
}

static bool is_known(const finding *analysed, const findings *as_written, size_t count,
                     const unit *u) {
    for (size_t i = 0; i < count; i++) {
        const finding *f = as_written->all.items[i];
        if (!f->is_dropped && is_same_finding(f, analysed, u))
            return true;
    }
    return false;
}

/* The analysis text keeps the columns, so the carets still fit. */
void requote(finding *f) {
    for (size_t i = 0; i + 2 < f->lines.count; i++) {
        source_file file = {0};
        unsigned number;
        const char *marks = without_colour(f->lines.items[i + 2]);
        if (!read_place(without_colour(f->lines.items[i]), &file.path, &number) ||
            !strchr(marks, '^') || marks[strspn(marks, " |~^")] || !line_of(&file, number))
            continue;
        int margin = strchr(marks, '|') ? (int)strcspn(marks, "|") + 2 : 0;
        f->lines.items[i + 1] = format("%.*s%s\n", margin, without_colour(f->lines.items[i + 1]),
                                       line_of(&file, number));
    }
}

static bool is_in_defer(const finding *f, const unit *u) {
    FOR_EACH (fn, u->translation.deferring_functions) {
        for (const token *t = fn->first; t < fn->last; t++) {
            if (t->opens && t->opens->kind == NODE_DEFER && f->line >= t->line &&
                f->line <= t->opens->last->line && is_same_file(f->path, t->file->path))
                return true;
        }
    }
    return false;
}

static bool calls_defer_dead(const finding *f, const unit *u) {
    return starts_with(warning_name(f->tag), "unreachable-code") && is_in_defer(f, u);
}

/* All the ways out of a block meet at its defers and part again. These warnings do not tell them
 * apart afterwards, so they would blame the code after the block for a path that returns. */
static bool may_mix_paths(const finding *f, const unit *u) {
    return starts_with_any(
               warning_name(f->tag),
               "maybe-uninitialized conditional-uninitialized null-dereference thread-safety") &&
           !is_in_defer(f, u);
}

/* An error that is not a warning keeps a tool from following values at all. */
static bool was_cut_short(const findings *said) {
    FOR_EACH (f, said->all) {
        if (f->is_error && !starts_with(f->tag, "-W") && !strstr(f->tag, "-warnings-as-errors"))
            return true;
    }
    return said->status > 1;
}

void correct_findings(findings *as_written, const findings *analysis, const unit *u,
                      bool requotes) {
    if (was_cut_short(analysis) || as_written->status > 1)
        return;
    FOR_EACH (f, as_written->all) {
        if (calls_defer_dead(f, u) ||
            (is_flow_warning(f->tag) && is_affected(f, u) && !is_confirmed(f, analysis, u)))
            as_written->is_changed = f->is_dropped = true;
    }
    size_t count = as_written->all.count;
    FOR_EACH (f, analysis->all) {
        if (f->is_dropped || !is_flow_warning(f->tag) || !is_affected(f, u) ||
            may_mix_paths(f, u) || is_known(f, as_written, count, u))
            continue;
        if (requotes)
            requote(f);
        PUSH(as_written->all, f);
        as_written->is_changed = true;
        as_written->has_count |= analysis->has_count;
        if (analysis->promotion)
            as_written->promotion = analysis->promotion;
    }
}
