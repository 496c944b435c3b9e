/* `clang --analyze`, on the analysis text. It gives no ordinary warnings, so nothing is merged. */
#include "driver/findings.h"

#include <stdlib.h>

#define LINE_KEY "<key>line</key><integer>"
#define FILE_KEY "<key>file</key><integer>"

static size_t index_in(strings *paths, const char *path) {
    FOR_EACH (known, *paths) {
        if (equal(known, path))
            return known_at;
    }
    PUSH(*paths, path);
    return paths->count - 1;
}

static const char *as_xml(const char *string) {
    text escaped = {0};
    append(&escaped, "");
    for (const char *at = string; *at; at++)
        append(&escaped, strchr("&<>", *at) ? format("&#%d;", *at) : copy_bytes(at, 1));
    return escaped.items;
}

/* A property list ignores line markers. clang writes a key to a line, and the files last. */
static text with_users_places(text list, const char *analysed, origins places) {
    text out = {0};
    append(&out, "");
    strings paths = {0};
    origin place = places.items[0];
    bool in_executed_lines = false;
    strings lines = lines_of(list);
    FOR_EACH (line, lines) {
        int indent = (int)strspn(line, " ");
        const char *rest = line + indent;
        if (in_executed_lines || starts_with(rest, "<key>ExecutedLines</key>")) {
            in_executed_lines = !starts_with(rest, "</dict>");
        } else if (starts_with(rest, LINE_KEY)) {
            size_t number = strtoul(rest + strlen(LINE_KEY), NULL, 10);
            place = places.items[number < places.count ? number : 0];
            append(&out, format("%*s" LINE_KEY "%u</integer>\n", indent, "", place.line));
        } else if (starts_with(rest, FILE_KEY)) {
            append(&out, format("%*s" FILE_KEY "%zu</integer>\n", indent, "",
                                index_in(&paths, place.path)));
        } else if (strstr(rest, analysed)) {
            FOR_EACH (path, paths)
                append(&out, format("%*s<string>%s</string>\n", indent, "", as_xml(path)));
        } else {
            append(&out, line);
        }
    }
    return out;
}

static void write_dependencies(const command *c, const unit *u) {
    strings words = {0};
    push_dependency_flags(c, u->path, true, &words);
    if (words.count == 0)
        return;
    push_role(&words, c, ROLE_FLAG);
    push_role(&words, c, ROLE_PRELUDE);
    push_words(&words, "-D__WEFTC__=1 -D__clang_analyzer__ -w -fsyntax-only -xc");
    PUSH(words, u->path);
    finish(start_compiler(c, words, (streams){.input = u->input, .errors = "/dev/null"}));
}

int run_analyzer(const command *c, const unit *u) {
    write_dependencies(c, u);
    text code = translate_for_analysis(u->source, &u->parsing);
    const char *analysed = temporary_file(base_of(u->path), code);
    strings words = {0};
    push_role(&words, c, ROLE_FLAG);
    push_role(&words, c, ROLE_LAST_RUN);
    push_role(&words, c, ROLE_REPORT);
    push_lowered_flags(c, u, &words);
    push_words(&words, "-x cpp-output");
    PUSH(words, analysed);
    const char *errors = temporary_path("errors");
    int status = finish(start_compiler(c, with_colour(c, words), (streams){.errors = errors}));

    findings said = read_findings(contents_of(errors), status);
    FOR_EACH (f, said.all)
        requote(f);
    said.is_changed = true;
    const char *output = output_for(c, u->path);
    text list = {0};
    if (output && !starts_with(output, "/dev/") && read_file(output, &list) &&
        starts_with(list.items, "<?xml"))
        write_file(output, with_users_places(list, analysed, origins_of(code)));
    return print_findings(&said, stderr);
}
