/* Copies the expanded file, with the lowered functions in place of the originals. */
#include "emit/printer.h"

typedef struct copier {
    const expansion *source;
    uint32_t offset;
    size_t next_omitted;
} copier;

static void copy_lines(printer *p, const char *at, const char *end) {
    while (at < end) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        size_t length = (size_t)((line_end ? line_end + 1 : end) - at);
        bool starts_line = p->out.count == 0 || p->out.items[p->out.count - 1] == '\n';
        if (!p->options.without_line_markers || !starts_line || !starts_with(at, "# "))
            append_bytes(&p->out, at, length);
        at += length;
    }
}

static void copy_until(printer *p, copier *c, uint32_t end) {
    const char *all = c->source->text.items;
    for (; c->next_omitted < c->source->omitted.count; c->next_omitted++) {
        stretch omitted = c->source->omitted.items[c->next_omitted];
        if (omitted.offset >= end)
            break;
        if (omitted.offset >= c->offset) {
            copy_lines(p, all + c->offset, all + omitted.offset);
            c->offset = omitted.offset + omitted.length;
        }
    }
    copy_lines(p, all + c->offset, all + end);
}

text emit(const expansion *source, functions all, emit_options options) {
    printer p = {.options = options};
    copier c = {.source = source};
    append(&p.out, "");
    FOR_EACH (fn, all) {
        if (!fn->is_lowered)
            continue;
        copy_until(&p, &c, fn->first->offset);
        p.function = fn;
        print_function(&p, source);
        put_marker(&p, fn->last, fn->last->in_system_header);
        c.offset = fn->last->offset + fn->last->length;
    }
    copy_until(&p, &c, (uint32_t)source->text.count);
    return p.out;
}
