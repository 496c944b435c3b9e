/* clang-tidy runs on the files as written, and again on the analysis text of those with defers. */
#include "driver/database.h"
#include "driver/findings.h"

#include <fnmatch.h>

#define OPTIONS_WITH_VALUE                                                                         \
    "p checks config config-file export-fixes extra-arg extra-arg-before format-style "            \
    "header-filter exclude-header-filter line-filter load store-check-profile vfsoverlay "         \
    "warnings-as-errors"

/* A command of clang-tidy, in parts. */
typedef struct tidy {
    const char *program;
    /* The options that choose the checks and how they are shown. */
    strings choices;
    strings files;
    const char *database;
    /* The compiler's flags: from `--extra-arg-before`, after `--`, and from `--extra-arg`. */
    strings before;
    strings flags;
    bool has_flags;
    strings after;
} tidy;

static void read_option(tidy *t, const char *name, const char *value) {
    if (equal(name, "p"))
        t->database = value;
    else if (equal(name, "extra-arg-before"))
        PUSH(t->before, value);
    else if (equal(name, "extra-arg"))
        PUSH(t->after, value);
    else if (one_of(name, "checks config config-file load use-color warnings-as-errors"))
        PUSH(t->choices, format("--%s=%s", name, value));
}

static tidy read_tidy(strings words) {
    tidy t = {.program = words.items[0]};
    for (size_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (t.has_flags) {
            PUSH(t.flags, word);
        } else if (equal(word, "--")) {
            t.has_flags = true;
        } else if (word[0] == '-') {
            word += strspn(word, "-");
            const char *name = copy_bytes(word, strcspn(word, "="));
            const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            if (!value && one_of(name, OPTIONS_WITH_VALUE) && i + 1 < words.count)
                value = words.items[++i];
            read_option(&t, name, value ? value : "true");
        } else if (equal(suffix_of(word), ".c")) {
            PUSH(t.files, absolute_path(word));
        }
    }
    return t;
}

/* Without `-p`, clang-tidy looks for a database in the folders above the file. */
static entry entry_for(const tidy *t, const char *file) {
    entries found = {0};
    strings files = {&file, 1, 0};
    if (!t->has_flags && t->database)
        read_database(t->database, files, &found);
    for (const char *end = file + strlen(file); !t->has_flags && found.count == 0 && end > file;) {
        if (*--end == '/')
            read_database(copy_bytes(file, (size_t)(end + 1 - file)), files, &found);
    }
    return found.count > 0 ? found.items[0] : (entry){".", t->flags};
}

/* clang-tidy reads a file as clang does, whichever compiler the build has. */
static command command_for(const tidy *t, strings flags) {
    const char *name = base_of(t->program);
    strings words = {0};
    PUSH(words,
         format("%.*sclang%s", (int)(name - t->program), t->program, name + strlen("clang-tidy")));
    PUSH(words, "-D__clang_analyzer__");
    const strings parts[] = {t->before, flags, t->after};
    for (size_t i = 0; i < COUNT(parts); i++) {
        FOR_EACH (word, parts[i])
            PUSH(words, word);
    }
    return read_command(words);
}

/* The text takes the place of the file, so that the same `.clang-tidy` applies. */
static const char *overlay_for(const char *file, text code) {
    text overlay = {0};
    append(&overlay, format("{\"version\": 0, \"use-external-names\": false, \"roots\": "
                            "[{\"type\": \"file\", \"name\": %s, \"external-contents\": %s}]}\n",
                            json_string(file), json_string(temporary_file(base_of(file), code))));
    return temporary_file("overlay", overlay);
}

/* clang-tidy ignores line markers. */
static text with_users_places(text said, const char *file, origins places) {
    text out = {0};
    append(&out, "");
    strings lines = lines_of(said);
    FOR_EACH (line, lines) {
        const char *path;
        unsigned number;
        const char *rest = read_place(line, &path, &number);
        if (!rest || !equal(base_of(path), base_of(file)) || number >= places.count) {
            append(&out, line);
            continue;
        }
        origin place = places.items[number];
        append(&out, format("%.*s%s:%u%s", (int)strcspn(line, "/"), line, absolute_path(place.path),
                            place.line, rest));
    }
    return out;
}

static bool has_comment(const char *line, const char *directive, const char *tag) {
    const char *at = line ? strstr(line, directive) : NULL;
    if (!at || starts_with_any(at + strlen(directive), "NEXTLINE BEGIN END"))
        return false;
    at += strlen(directive);
    if (*at != '(')
        return true;
    const char *check = copy_bytes(tag, strcspn(tag, ","));
    while (*at == '(' || *at == ',') {
        at += 1 + strspn(at + 1, " ");
        const char *pattern = copy_bytes(at, strcspn(at, ",) "));
        if (fnmatch(pattern, check, 0) == 0)
            return true;
        at += strcspn(at, ",)");
    }
    return false;
}

/* The analysis text has no comments, so clang-tidy could not see these. */
static bool is_silenced(const finding *f) {
    source_file file = {.path = f->path};
    bool in_region = false;
    for (unsigned number = 1; number < f->line; number++) {
        in_region |= has_comment(line_of(&file, number), "NOLINTBEGIN", f->tag);
        in_region &= !has_comment(line_of(&file, number), "NOLINTEND", f->tag);
    }
    return in_region || has_comment(line_of(&file, f->line), "NOLINT", f->tag) ||
           has_comment(line_of(&file, f->line - 1), "NOLINTNEXTLINE", f->tag);
}

static findings analyse(const tidy *t, const command *c, const unit *u, const char *home) {
    text code = translate_for_analysis(u->source, &u->parsing);
    strings words = {0};
    PUSH(words, t->program);
    FOR_EACH (choice, t->choices)
        PUSH(words, choice);
    PUSH(words, format("--vfsoverlay=%s", overlay_for(u->path, code)));
    PUSH(words, u->path);
    push_words(&words, "-- -undef -ferror-limit=0");
    FOR_EACH (a, c->arguments) {
        if (a.role == ROLE_FLAG &&
            starts_with_any(a.word, "-std -ansi -f -m -W -O -target --target -Xclang") &&
            !starts_with_any(a.word, "-Wp, -Werror"))
            push_argument(&words, &a);
    }
    push_lowered_flags(c, u, &words);
    streams redirected = {.output = temporary_path("analysis"), .errors = "/dev/null"};
    const char *build_folder = absolute_path(".");
    enter(home);
    int status = finish(start(words, redirected));
    enter(build_folder);

    findings found = read_findings(
        with_users_places(contents_of(redirected.output), u->path, origins_of(code)), status);
    FOR_EACH (f, found.all)
        f->is_dropped = is_flow_warning(f->tag) && is_silenced(f);
    return found;
}

/* Returns false if weftc has found errors of its own. */
static bool correct_file(const tidy *t, const char *file, findings *said) {
    entry e = entry_for(t, file);
    const char *home = absolute_path(".");
    enter(e.folder);
    command c = command_for(t, e.words);
    unit u = {.path = file};
    if (expand(&c, &u, &(text){0}) == 0 && u.source->includes_weft)
        u.translation = translate(u.source, &u.parsing, (emit_options){0});
    bool is_sound = error_count() == 0;
    print_messages((message_filter){.hide_warnings = true, .hide_unreadable = said->status != 0});
    if (has_defers(&u)) {
        findings analysis = analyse(t, &c, &u, home);
        correct_findings(said, &analysis, &u, true);
    }
    enter(home);
    return is_sound;
}

int run_clang_tidy(strings words) {
    tidy t = read_tidy(words);
    strings as_written = {0};
    FOR_EACH (word, words) {
        PUSH(as_written, word);
        if (word_at == 0)
            PUSH(as_written, "--extra-arg=-D__WEFTC__=1");
    }
    streams redirected = {.output = temporary_path("findings"), .errors = temporary_path("errors")};
    int status = finish(start(as_written, redirected));
    findings said = read_findings(contents_of(redirected.output), status);
    bool is_sound = true;
    FOR_EACH (file, t.files)
        is_sound &= correct_file(&t, file, &said);

    strings remarks = lines_of(contents_of(redirected.errors));
    FOR_EACH (line, remarks) {
        if (!said.is_changed || !(strstr(line, " treated as error") || strstr(line, " generated.")))
            fputs(line, stderr);
    }
    status = print_findings(&said, stdout);
    return status != 0 ? status : !is_sound;
}
