#include "emit/printer.h"

#include "message.h"

enum {
    DEEPEST_INDENT = 24
};

static char last_put(const printer *p) {
    return (char)(p->out.count > 0 ? p->out.items[p->out.count - 1] : '\n');
}

static void break_line(printer *p) {
    if (last_put(p) == '\n')
        return;
    append(&p->out, "\n");
    p->line++;
}

void put_marker(printer *p, const token *t, bool is_system) {
    break_line(p);
    if (!p->options.without_line_markers)
        append(&p->out, format("# %u %s%s\n", t->line, t->file->quoted, is_system ? " 3" : ""));
    p->file = t->file;
    p->line = t->line;
}

static bool is_off_line(const printer *p) {
    return p->wanted && (p->wanted->file != p->file || p->wanted->line != p->line);
}

static void start_text(printer *p) {
    if (p->line_ended || is_off_line(p))
        break_line(p);
    p->line_ended = false;
    /* Generated code counts as a system header, so that it draws no warnings. */
    if (is_off_line(p))
        put_marker(p, p->wanted, !p->options.for_analysis || p->wanted->in_system_header);
    if (last_put(p) == '\n' && !p->options.for_analysis) {
        for (unsigned i = 0; i < p->indent && i < DEEPEST_INDENT; i++)
            append(&p->out, "    ");
    }
}

void put(printer *p, const char *string) {
    if (*string == ' ' && (p->line_ended || last_put(p) == ' '))
        string++;
    if (!*string)
        return;
    start_text(p);
    /* A space between two pieces keeps them two tokens. */
    if (p->space_wanted && !strchr(" \n([", last_put(p)) && !strchr(" ;,)]:", *string))
        append(&p->out, " ");
    append(&p->out, string);
    p->space_wanted = true;
    p->previous = NULL;
}

void end_line(printer *p) {
    p->line_ended = true;
}

void put_line(printer *p, const char *string) {
    end_line(p);
    p->indent -= string[0] == '}';
    put(p, string);
    p->indent += string[strlen(string) - 1] == '{';
    end_line(p);
}

void put_directive(printer *p, const char *lines) {
    break_line(p);
    append(&p->out, lines);
    p->file = NULL;
}

void put_pragmas(printer *p, token *t) {
    if (!t->pragmas || p->mode != PRINT_BODY)
        return;
    put_directive(p, t->pragmas);
    t->pragmas = NULL;
}

static size_t column_reached(const printer *p) {
    size_t column = 0;
    while (column < p->out.count && p->out.items[p->out.count - column - 1] != '\n')
        column++;
    return column;
}

static void move_to_column(printer *p, const token *t) {
    size_t column = offset_in_line(t);
    if (column_reached(p) > column)
        end_line(p);
    start_text(p);
    append(&p->out, format("%*s", (int)(column - column_reached(p)), ""));
}

void put_for(printer *p, token *t, const char *string) {
    if (p->mode != PRINT_TYPE)
        p->wanted = t;
    put_pragmas(p, t);
    if (p->options.for_analysis && p->mode != PRINT_TYPE)
        move_to_column(p, t);
    bool is_as_written = string == t->word->text;
    p->space_wanted = t->spaced || p->previous != t - 1 || !is_as_written;
    put(p, string);
    p->previous = is_as_written ? t : NULL;
    /* A raw string can span lines. */
    if (t->kind == TOKEN_LITERAL && strchr(string, '\n'))
        p->file = NULL;
}
