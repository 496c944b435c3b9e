/* The shape of a lowered function. docs/internals.md shows one whole. */
#include "emit/printer.h"

#include "message.h"

#define BEGIN_CALLS                                                                                \
    "weft_scope_begin weft_deadline_begin weft_shield_begin weft_group_begin "                     \
    "weft_group_begin_failfast"

/* Prints the declarator. An old-style one loses its parameters if it is for a prototype. */
static void print_header(printer *p, bool is_prototype) {
    const function *fn = p->function;
    token *body = fn->last->match;
    p->mode = PRINT_HEADER;
    if (is_prototype && fn->is_old_style) {
        token *end = skip(fn->parameter_list);
        while (is_any(end, "( ) ["))
            end = skip(end);
        print_tokens(p, fn->first, fn->parameter_list);
        print_tokens(p, fn->parameter_list->match, end - 1);
    } else {
        /* The prototype has defined any type that the result's specifiers define. */
        token *members = is_prototype ? NULL : find_token(fn->first, fn->name, "{");
        print_tokens(p, fn->first, (members ? members : body) - 1);
        if (members)
            print_tokens(p, skip(members), body - 1);
    }
    p->mode = PRINT_BODY;
}

static const char *site(const function *fn, const token *at, unsigned state) {
    return format("{&%s, %s, %u, %u},", generated_name(fn, "function"), at->file->quoted, at->line,
                  state);
}

static void print_descriptor(printer *p) {
    const function *fn = p->function;
    const char *resume = generated_name(fn, "resume");
    entity *result = fn->result_variable;
    put_line(p, format("static void %s(weft__frame *);", resume));
    put_line(p, format("static const weft__function %s = {", generated_name(fn, "function")));
    put_line(p, format("%s, \"%s\", sizeof(%s), __alignof__(%s), %s", resume, fn->name->word->text,
                       frame_type(fn), frame_type(fn),
                       result ? format("sizeof(%s)", type_of(p, result)) : "0"));
    put_line(p, "};");
    put_line(p, format("static const weft__site %s[] = {", generated_name(fn, "sites")));
    put_line(p, site(fn, fn->name, 0));
    FOR_EACH (await, fn->awaits)
        put_line(p, site(fn, await->first, await->state));
    put_line(p, "};");
}

static const char *given_name(printer *p, entity *parameter) {
    p->mode = PRINT_HEADER;
    const char *name = name_of(p, parameter);
    p->mode = PRINT_BODY;
    return name;
}

static void store_parameters(printer *p, bool only_pinned) {
    FOR_EACH (e, p->function->parameters) {
        if (e->member && (!only_pinned || e->storage == STORAGE_PINNED))
            print_copy(p, format("weft__self->%s", e->member), format("&%s", given_name(p, e)));
    }
}

/* The call goes into a frame and no further. `main` has no caller to start it, so it does that. */
static void print_stop(printer *p, const char *start) {
    const function *fn = p->function;
    bool is_main = is(fn->name, "main");
    put_line(p, format("weft__self = %s(%s);", is_main ? "weft__frame_new" : "weft__stop", start));
    store_parameters(p, false);
    if (is_main)
        put_line(p, format("%sweft__main(&weft__self->weft__header);",
                           fn->result_variable ? "return " : ""));
    print_return_zero(p);
}

static void print_entry(printer *p) {
    const function *fn = p->function;
    const char *start = generated_name(fn, "sites");
    put_line(p, format("%s *weft__self = 0;", frame_type(fn)));
    if (fn->has_pinned)
        put_line(p, "int weft__is_first_run = 0;");
    FOR_EACH (e, fn->parameters) {
        if (e->redeclared && e->storage != STORAGE_PINNED)
            put_line(p,
                     format("%s %s = %s;", plain_type_of(p, e), name_of(p, e), given_name(p, e)));
    }
    put_line(p, "if (weft__must_stop()) {");
    put_line(p, format("weft__self = weft__reenter(&%s);", generated_name(fn, "function")));
    put_line(p, "if (!weft__self) {");
    print_stop(p, start);
    put_line(p, "}");
    put_line(p, "switch (weft__self->weft__header.site->state) {");
    FOR_EACH (await, fn->awaits)
        put_line(p, format("case %u: goto weft__resume%u;", await->state, await->state));
    put_line(p, "}");
    FOR_EACH (e, fn->parameters) {
        if (e->member && e->storage != STORAGE_PINNED)
            print_copy(p, name_of(p, e), format("&weft__self->%s", e->member));
    }
    if (fn->has_pinned) {
        put_line(p, "} else {");
        put_line(p, format("weft__self = weft__frame_new(%s);", start));
        put_line(p, "weft__is_first_run = 1;");
        store_parameters(p, true);
    }
    put_line(p, "}");
}

static void print_exit(printer *p) {
    const function *fn = p->function;
    const char *result = fn->result_variable ? name_of(p, fn->result_variable) : NULL;
    p->wanted = fn->last;
    if (result)
        put_line(p, format("__builtin_memset((void *)&%s, 0, sizeof %s);", result, result));
    put_line(p, format("%s:;", name_of(p, fn->exit_label)));
    if (fn->is_async)
        put_line(p,
                 format("if (weft__suspended()) weft__unclaimed(\"%s\");", fn->name->word->text));
    if (fn->has_pinned && find_token(fn->first, fn->last, BEGIN_CALLS))
        put_line(p, "weft__check_scopes_ended(&weft__self->weft__header);");
    /* After a suspension the frame belongs to the trampoline. */
    if (fn->has_pinned)
        put_line(p, "if (weft__is_first_run) weft__frame_free(&weft__self->weft__header);");
    put_line(p, result ? format("return %s;", result) : "return;");
}

/* The function ignores its arguments when it is resumed, but they must pass `nonnull` and such. */
static const char *placeholder(const printer *p, entity *parameter) {
    shape form = parameter->type.shape;
    const char *value = form == SHAPE_INTEGER ? "1" : "0";
    return format("(%s){%s}", plain_type_of(p, parameter),
                  form == SHAPE_POINTER ? "(void *)weft__header" : value);
}

/* A breakpoint on the function's name should show the true arguments of a call that starts. */
static const char *resume_argument(const printer *p, entity *parameter) {
    if (!p->options.for_debugging || !parameter->member)
        return placeholder(p, parameter);
    return format("weft__header->site->state ? %s : ((%s *)(void *)weft__header)->%s",
                  placeholder(p, parameter), frame_type(p->function), parameter->member);
}

static void print_resume(printer *p) {
    const function *fn = p->function;
    entity *result = fn->result_variable;
    /* How vectors are passed depends on the instruction set. */
    for (token *t = fn->first; t < fn->last->match; t++) {
        if (t->plain_name && is(t + 1, "(") && equal(attribute_name(t), "target"))
            print_attribute(p, t);
    }
    p->wanted = fn->name;
    put_line(p,
             format("static void %s(weft__frame *weft__header) {", generated_name(fn, "resume")));
    put_line(p, "weft__this_thread.resumed = weft__header;");
    if (result)
        put(p, format("%s weft__new =", type_of(p, result)));
    put(p, format("(%s)(", fn->name->word->text));
    FOR_EACH (e, fn->parameters)
        put(p, format("%s%s", e_at > 0 ? ", " : "", resume_argument(p, e)));
    put(p, ");");
    if (result) {
        put_line(p, "if (weft__suspended()) return;");
        put_line(p, format("%s *weft__self = (void *)weft__header;", frame_type(fn)));
        print_copy(p, "weft__self->weft__result", "&weft__new");
        put_line(p, "weft__deliver((const void *)&weft__self->weft__result, sizeof weft__new);");
    }
    put_line(p, "}");
}

static void print_function(printer *p, const expansion *source, function *fn) {
    p->function = fn;
    p->file = NULL;
    p->wanted = fn->first;
    FOR_EACH (e, fn->parameters)
        e->hoisted |= fn->is_async;
    print_header(p, true);
    put(p, ";");
    p->wanted = fn->name;
    print_hoisted_types(p);
    if (fn->is_async) {
        /* The user's packing is for the user's types. */
        if (source->packs)
            put_directive(p, "#pragma pack(push)\n#pragma pack()\n");
        print_frame(p);
        if (source->packs)
            put_directive(p, "#pragma pack(pop)\n");
        print_descriptor(p);
    }

    end_line(p);
    print_header(p, false);
    p->wanted = fn->last->match;
    put_line(p, "{");
    if (fn->result_variable)
        put_line(
            p, format("%s %s;", type_of(p, fn->result_variable), name_of(p, fn->result_variable)));
    FOR_EACH (route, fn->route_variables)
        put_line(p, format("int %s;", name_of(p, route)));
    if (fn->is_async)
        print_entry(p);
    print_node(p, fn->body);
    print_exit(p);
    put_line(p, "}");
    if (fn->is_async)
        print_resume(p);
    for (const token *t = fn->first + 1; t <= fn->last; t++) {
        if (t->pragmas)
            report_error(t, "weftc has no place for the pragma before this",
                         "move the pragma and its code into a plain function without 'defer'");
    }
}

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
        print_function(&p, source, fn);
        put_marker(&p, fn->last, fn->last->in_system_header);
        c.offset = fn->last->offset + fn->last->length;
    }
    copy_until(&p, &c, (uint32_t)source->text.count);
    return p.out;
}
