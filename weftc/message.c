#include "message.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_MESSAGES = 200,
    MOST_LINES_OF_A_MACRO_CALL = 50
};

typedef enum severity {
    WARNING,
    ERROR,
    UNREADABLE
} severity;

typedef struct message {
    const token *at;
    size_t order;
    severity severity;
    const char *problem;
    const char *way_round;
} message;

typedef struct position {
    uint32_t line;
    const char *line_text;
    size_t offset;
} position;

static LIST(message) messages;
static size_t errors;

static void add(const token *at, severity level, const char *problem, const char *way_round) {
    PUSH(messages, ((message){at, messages.count, level, problem, way_round}));
    errors += level != WARNING;
}

void report_error(const token *at, const char *problem, const char *way_round) {
    add(at, ERROR, problem, way_round);
}

void report_warning(const token *at, const char *problem, const char *way_round) {
    add(at, WARNING, problem, way_round);
}

void report_unreadable(const token *at, const char *problem) {
    add(at, UNREADABLE, format("weftc cannot read this: %s", problem),
        "move it into a plain function that uses neither 'await' nor 'defer'");
}

size_t error_count(void) {
    return errors;
}

const char *user_spelling(const token *t) {
    return t->word->text + (t->is_marker ? strlen("weft__") : 0);
}

static const char *line_of(source_file *file, uint32_t line) {
    text contents = {0};
    struct stat status;
    /* A `#line` can name anything, and reading a pipe or a device might never end. */
    if (file->lines.count == 0 && stat(file->path, &status) == 0 && S_ISREG(status.st_mode) &&
        read_file(file->path, &contents)) {
        const char *at = contents.items + (starts_with(contents.items, "\xEF\xBB\xBF") ? 3 : 0);
        for (const char *end = contents.items + contents.count; at <= end;) {
            size_t length = strcspn(at, "\r\n");
            PUSH(file->lines, copy_bytes(at, length));
            at += length + (starts_with(at + length, "\r\n") ? 2 : 1);
        }
    }
    return line >= 1 && line <= file->lines.count ? file->lines.items[line - 1] : NULL;
}

static bool spells(const char *bytes, size_t length, const token *t) {
    const char *found = copy_bytes(bytes, length);
    return equal(found, user_spelling(t)) ||
           (t->is_marker && starts_with(found, "weft_") && equal(found + 5, user_spelling(t)));
}

/*
 * Expansion keeps lines but not columns. The token is taken to be the same occurrence of its
 * spelling in the source line, or in the following lines of a macro call that starts there.
 */
static position locate(const token *at) {
    size_t earlier = 0;
    for (const token *t = at - 1; t->kind != TOKEN_EDGE && t->line == at->line; t--)
        earlier += t->word == at->word && t->unevaluated == at->unevaluated;

    position best = {at->line, line_of(at->file, at->line), 0};
    if (best.line_text)
        best.offset = strspn(best.line_text, " \t");
    int depth = 0;
    for (uint32_t line = at->line; line - at->line < MOST_LINES_OF_A_MACRO_CALL; line++) {
        const char *start = line_of(at->file, line);
        for (const char *c = start; c && *c;) {
            token_kind kind;
            size_t length = isspace((unsigned char)*c) ? 1 : scan_token(c, &kind);
            depth += (*c == '(') - (*c == ')');
            if (spells(c, length, at)) {
                best = (position){line, start, (size_t)(c - start)};
                if (earlier-- == 0)
                    return best;
            }
            c += length;
        }
        if (depth <= 0)
            break;
    }
    return best;
}

static void print_message(const message *m) {
    position where = locate(m->at);
    text margin = {0};
    append(&margin, "");
    for (size_t i = 0; i < where.offset; i++) {
        bool continues_character = (where.line_text[i] & 0xC0) == 0x80;
        if (!continues_character)
            append(&margin, where.line_text[i] == '\t' ? "\t" : " ");
    }
    fprintf(stderr, "%s:%u:%zu: %s: %s [weftc]\n", m->at->file->path, where.line, margin.count + 1,
            m->severity == WARNING ? "warning" : "error", m->problem);
    if (where.line_text)
        fprintf(stderr, "%5u | %s\n      | %s^\n", where.line, where.line_text, margin.items);
    fprintf(stderr, "      = %s\n", m->way_round);
}

static int by_position(const void *a, const void *b) {
    const message *x = a;
    const message *y = b;
    if (x->at != y->at)
        return x->at < y->at ? -1 : 1;
    return x->order < y->order ? -1 : 1;
}

/* A macro that repeats its argument repeats the argument's faults. */
static bool repeats(const message *m, const message *previous) {
    if (!previous || m->at->file != previous->at->file || m->at->line != previous->at->line ||
        !equal(m->problem, previous->problem))
        return false;
    position a = locate(m->at);
    position b = locate(previous->at);
    return a.line == b.line && a.offset == b.offset;
}

void print_messages(message_filter filter) {
    if (messages.count > 0)
        qsort(messages.items, messages.count, sizeof(message), by_position);
    const message *previous = NULL;
    size_t shown = 0;
    for (size_t i = 0; i < messages.count; i++) {
        const message *m = &messages.items[i];
        if ((m->severity == WARNING && filter.hide_warnings) ||
            (m->severity == UNREADABLE && filter.hide_unreadable))
            continue;
        if (shown++ == MOST_MESSAGES) {
            fprintf(stderr, "weftc: stopping after %d messages\n", MOST_MESSAGES);
            break;
        }
        if (!repeats(m, previous))
            print_message(m);
        previous = m;
    }
    messages.count = 0;
    errors = 0;
}
