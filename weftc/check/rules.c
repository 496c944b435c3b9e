#include "check/check.h"

#include "message.h"

#define TO_PLAIN_HELPER "move that code into a plain function"

/* The token that names what `call` calls. */
static const token *callee_token(const node *call) {
    const node *callee = unwrap(operand(call, 0));
    if (callee->kind == NODE_SELECTION)
        return call->first;
    return callee->last->kind == TOKEN_NAME ? callee->last : callee->first;
}

static const char *describe_callee(const node *call) {
    const token *name = callee_token(call);
    if (find_token(call->first, operand(call, 0)->last, "weft__timeout_int"))
        return "'weft_timeout'";
    if (find_token(call->first, operand(call, 0)->last, "weft__with_token_int"))
        return "'weft_with_token'";
    /* The public name of such a function is a macro. */
    if (starts_with(name->word->text, "weft__"))
        return format("'weft_%s'", name->word->text + strlen("weft__"));
    return name->kind == TOKEN_NAME ? format("'%s'", name->word->text) : "this function";
}

static bool calls_plain_pointer(const node *call) {
    const node *callee = unwrap(operand(call, 0));
    return !operand(call, 0)->is_async && !(callee->kind == NODE_NAME && callee->is_constant);
}

static const char *how_to_await(const function *fn, const node *call) {
    if (equal(callee_name(call), "weft__spawn_now")) {
        if (fn->is_macro_form)
            return "put it in WEFT_AWAIT, or use weft_spawn, which only queues the task";
        return fn->is_async
                   ? "write 'await' before it, or use weft_spawn, which only queues the task"
                   : "plain code cannot wait for the task to start: use weft_spawn";
    }
    return fn->is_async ? "write 'await' before the call, or hand it to weft_spawn"
                        : "await it in an async function, or hand it to weft_run";
}

static void check_call(const function *fn, const node *call) {
    if (call->await && (!fn->is_async || fn->is_macro_form)) {
        report_error(
            call->await,
            format("'await' in '%s', which is not an async function", fn->name->word->text),
            fn->is_macro_form ? "in the macro form, write WEFT_AWAIT or WEFT_AWAIT_TO"
                              : "mark the function 'async', or run the call with weft_run");
    } else if (!call->is_claimed && operand(call, 0)->is_async) {
        report_error(callee_token(call),
                     format("%s is async, but the call has no 'await'", describe_callee(call)),
                     how_to_await(fn, call));
    } else if (call->is_claimed && calls_unmarked_function(call)) {
        report_warning(callee_token(call),
                       format("%s is not declared async", describe_callee(call)),
                       "if it is async, say so on its prototype; if not, call it plainly");
    } else if (call->is_claimed && calls_plain_pointer(call)) {
        report_error(callee_token(call),
                     format("%s is a pointer to a plain function", describe_callee(call)),
                     "if it points to an async one, mark it or its typedef 'async'");
    }
}

static void check_capture(const node *capture) {
    const node *call = unwrap(captured_call(capture));
    if (call->kind != NODE_CALL || call->await)
        report_error(call->await ? call->await : call->first,
                     "this must be a written call to an async function",
                     "give the call itself, without 'await': 'weft_spawn(&group, work(x))'");
}

static void check_node(const function *fn, const node *n) {
    if (n->kind == NODE_TOKEN || n->kind == NODE_TEXT || n->first->unevaluated)
        return;
    if (n->to_plain && n->is_async && n->kind != NODE_LIST)
        report_error(n->first, "an async function is turned into a plain function pointer",
                     "mark the pointer or its typedef 'async', or cast if that is meant");
    if (n->kind == NODE_CALL)
        check_call(fn, n);
    if (n->kind == NODE_CAPTURE)
        check_capture(n);

    const token *cleanup = n->kind == NODE_DECLARATOR ? n->entity->cleanup : NULL;
    if (cleanup && cleanup->word->names_async_function)
        report_error(cleanup, "a cleanup function cannot be async", "write 'defer await' instead");

    token *await = NULL;
    if (n->kind == NODE_UNKNOWN || n->kind == NODE_ASM || n->kind == NODE_CASE)
        await = find_await(n->first, n->last);
    /* The operand of `typeof` is evaluated after all if it has a variable length. */
    if (n->kind == NODE_DECLARATOR && n->entity->type.variably_modified)
        await = find_token(n->entity->first_specifier, n->entity->last_specifier, AWAIT_MARKER);
    if (n->kind == NODE_DECLARATOR && n->entity->kind == ENTITY_STATIC)
        await = find_await(n->first, n->last);
    if ((n->kind == NODE_CAST || n->kind == NODE_LITERAL) && n->type.variably_modified)
        await = find_token(n->first, n->first->match, AWAIT_MARKER);
    if (await)
        report_error(await, "'await' cannot stand inside this construct",
                     "await into a variable first, and use the variable here");
    FOR_EACH (part, n->parts)
        check_node(fn, part);
}

static bool is_indirect_jump(const token *t) {
    return is(t, "goto") &&
           (is(t + 1, "*") || is_any(t - 1, ASM_WORDS " volatile __volatile __volatile__ inline"));
}

static void check_pragmas(const token *t, bool moves_code) {
    if (moves_code && (strstr(t->pragmas, "#pragma omp") || strstr(t->pragmas, "#pragma acc")))
        report_error(t, "an OpenMP or OpenACC pragma cannot be used beside 'await' or 'defer'",
                     TO_PLAIN_HELPER);
    if (strstr(t->pragmas, "#pragma pack"))
        report_error(t, "'#pragma pack' cannot be used in a function that is async or defers",
                     "define the type outside the function, or use __attribute__((packed))");
}

static void check_tokens(const function *fn) {
    bool awaits = find_await(fn->first, fn->last) != NULL;
    for (const token *t = fn->body->first; t <= fn->last; t++) {
        if (t->pragmas && fn->is_lowered)
            check_pragmas(t, awaits || fn->has_defer);
        if (t->unevaluated)
            continue;
        if (fn->is_macro_form && is(t, DEFER_MARKER))
            report_error(t, "'defer' cannot be used in the macro form", "use WEFT_CLEANUP");
        if ((awaits || fn->has_defer) && is_indirect_jump(t))
            report_error(t, "a computed or asm 'goto' cannot be used beside 'await' or 'defer'",
                         "use a switch, or " TO_PLAIN_HELPER);
    }
}

static void check_signature(const function *fn) {
    if (fn->is_variadic)
        report_error(fn->name, "an async function cannot be variadic",
                     "pass an array, or format the arguments in a plain function first");
    FOR_EACH (parameter, fn->parameters) {
        if (parameter->name && parameter->type.is_va_list)
            report_error(parameter->name, "an async function cannot take a va_list",
                         "format the arguments in a plain function first");
        if (parameter->name && parameter->type.variably_modified)
            report_error(parameter->name,
                         "an async function cannot take a pointer to a variable-length array",
                         "pass a pointer to the elements, and compute the index");
    }
}

/* Part of the tree is missing, so a call may only seem to lack its await. */
static bool may_be_awaited(const node *call) {
    for (const token *t = call->first - 1; t->kind != TOKEN_EDGE && !is(t, ";"); t--) {
        if (t->is_marker || starts_with(t->word->text, "weft__"))
            return true;
    }
    return false;
}

static void check_readable_calls(const function *fn, const node *n) {
    if (n->kind == NODE_CALL && !n->first->unevaluated && (n->await || !may_be_awaited(n)))
        check_call(fn, n);
    FOR_EACH (part, n->parts)
        check_readable_calls(fn, part);
}

void check_rules(const function *fn) {
    if (fn->is_partial) {
        check_readable_calls(fn, fn->body);
        return;
    }
    check_node(fn, fn->body);
    if (fn->body->kind == NODE_BLOCK)
        check_tokens(fn);
    if (fn->is_async && fn->is_lowered)
        check_signature(fn);
}
