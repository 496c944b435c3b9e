/* Reads and prints findings. */
#include "driver/findings.h"

#include <ctype.h>
#include <stdlib.h>

strings lines_of(text all) {
    strings lines = {0};
    for (size_t at = 0; at < all.count;) {
        const char *end = memchr(all.items + at, '\n', all.count - at);
        size_t length = end ? (size_t)(end + 1 - all.items) - at : all.count - at;
        PUSH(lines, copy_bytes(all.items + at, length));
        at += length;
    }
    return lines;
}

origins origins_of(text code) {
    origins all = {0};
    origin next = {"", 0};
    PUSH(all, next);
    strings lines = lines_of(code);
    FOR_EACH (line, lines) {
        PUSH(all, next);
        next.line++;
        if (!starts_with(line, "# ") || !isdigit((unsigned char)line[2]))
            continue;
        char *rest;
        next.line = (unsigned)strtoul(line + 2, &rest, 10);
        if (starts_with(rest, " \""))
            next.path = unquote(copy_bytes(rest + 1, scan_token(rest + 1, &(token_kind){0})));
    }
    return all;
}

const char *without_colour(const char *line) {
    text plain = {0};
    append(&plain, "");
    for (const char *at = line; *at && !equal(at, "\n"); at++) {
        if (starts_with(at, "\033[")) {
            at += 2 + strspn(at + 2, "0123456789;");
        } else if (starts_with(at, "\033]")) {
            /* A link ends with a bell, or with an escape and a backslash. */
            at += 2 + strcspn(at + 2, "\a\033");
            at += *at == '\033';
        } else {
            append_bytes(&plain, at, 1);
        }
        if (!*at)
            break;
    }
    return plain.items;
}

const char *read_place(const char *line, const char **path, unsigned *number) {
    for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits > 0 && colon[digits + 1] == ':') {
            *path = copy_bytes(line, (size_t)(colon - line));
            *number = (unsigned)strtoul(colon + 1, NULL, 10);
            return colon + digits + 1;
        }
    }
    return NULL;
}

static bool ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string);
    return length >= strlen(suffix) && equal(string + length - strlen(suffix), suffix);
}

/* Returns NULL unless `plain` is the first line of an error or a warning. */
static finding *read_heading(const char *plain) {
    const char *bracket = ends_with(plain, "]") ? strrchr(plain, '[') : NULL;
    bool is_error = strstr(plain, ": error: ") || strstr(plain, ": fatal error: ") ||
                    strstr(plain, ": Error: ") || starts_with(plain, "error: ");
    /* The tag marks a warning in any language. */
    bool is_warning = strstr(plain, ": warning: ") || (bracket && starts_with(bracket, "[-W"));
    if (plain[0] == ' ' || !(is_error || is_warning))
        return NULL;
    finding *f = NEW(finding);
    f->path = "";
    read_place(plain, &f->path, &f->line);
    f->tag = bracket ? copy_bytes(bracket + 1, strlen(bracket) - 2) : "";
    f->is_error = is_error || starts_with(f->tag, "-Werror");
    return f;
}

static bool leads_up(const char *line) {
    const char *plain = without_colour(line);
    return (ends_with(plain, ":") || ends_with(plain, ",")) && !strstr(plain, " | ");
}

/* A tool names the function or the includer only when it is not that of the finding before. */
static void take_context(finding *f, finding *previous) {
    f->context = "";
    while (previous->lines.count > (previous->path ? 1U : 0U) &&
           leads_up(previous->lines.items[previous->lines.count - 1]))
        f->context = format("%s%s", previous->lines.items[--previous->lines.count], f->context);
    if (!*f->context && previous->path && equal(previous->path, f->path))
        f->context = previous->context;
}

findings read_findings(text said, int status) {
    findings found = {.original = said, .status = status};
    finding *current = NEW(finding);
    current->context = current->tag = "";
    PUSH(found.all, current);
    strings lines = lines_of(said);
    FOR_EACH (line, lines) {
        const char *plain = without_colour(line);
        if (isdigit((unsigned char)plain[0]) && ends_with(plain, " generated.")) {
            found.has_count = true;
            continue;
        }
        if (plain[0] != ' ' && ends_with(plain, " warnings being treated as errors")) {
            found.promotion = line;
            continue;
        }
        finding *next = read_heading(plain);
        if (next) {
            take_context(next, current);
            current = next;
            PUSH(found.all, current);
        }
        PUSH(current->lines, line);
    }
    return found;
}

static const char *counted(unsigned count, const char *noun) {
    return count == 0 ? "" : format("%u %s%s", count, noun, count == 1 ? "" : "s");
}

int print_findings(const findings *said, FILE *to) {
    if (!said->is_changed) {
        fputs(said->original.items, to);
        return said->status;
    }
    unsigned errors = 0;
    unsigned warnings = 0;
    bool is_failure_explained = false;
    const char *context = "";
    FOR_EACH (f, said->all) {
        is_failure_explained |= f->is_error && said->status == 1;
        if (f->is_dropped)
            continue;
        if (!equal(f->context, context))
            fputs(f->context, to);
        context = f->context;
        FOR_EACH (line, f->lines)
            fputs(line, to);
        errors += f->is_error;
        warnings += f->path && !f->is_error;
    }
    if (said->promotion && errors > 0)
        fputs(said->promotion, to);
    if (said->has_count && errors + warnings > 0)
        fprintf(to, "%s%s%s generated.\n", counted(warnings, "warning"),
                warnings > 0 && errors > 0 ? " and " : "", counted(errors, "error"));
    return errors > 0 ? 1 : is_failure_explained ? 0 : said->status;
}
