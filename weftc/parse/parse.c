/* Runs libclang, and goes through what it found at file scope. */
#include "parse/parser.h"

#include "message.h"

typedef struct complaint {
    const token *at;
    const char *text;
} complaint;

typedef struct file_parser {
    parser parser;
    functions found;
    LIST(complaint) complaints;
    /* Tokens before this one have been searched for tags and stray keywords. */
    token *searched;
    const char *direct_entries;
    bool is_in_addon;
} file_parser;

static void report_too_deep(const token *at) {
    report_final_error(at, format("this is nested more than %d levels deep", MOST_NESTING),
                       "split it into smaller statements or functions");
}

/* libclang recurses without a limit, so what is far too deep must not reach it. */
static bool is_within_limits(const expansion *source) {
    int depth = 0;
    int run = 0;
    for (const token *t = source->first; t < source->last; t++) {
        if (t->match)
            depth += t->match > t ? 1 : -1;
        if (t->kind == TOKEN_PUNCTUATOR)
            run = is_any(t, "; , { }") ? 0 : run + 1;
        if (depth > MOST_NESTING) {
            report_too_deep(t);
            return false;
        }
        if (run > LONGEST_EXPRESSION) {
            report_final_error(t, format("this has more than %d operators", LONGEST_EXPRESSION),
                               "split it into smaller statements");
            return false;
        }
    }
    return true;
}

/* The compiler checks these, and with the real types where libclang has stand-ins. */
static bool is_failed_assertion(const char *complaint) {
    return starts_with(complaint, "static assertion failed") ||
           starts_with(complaint, "static_assert failed");
}

static void read_complaints(file_parser *fp, CXTranslationUnit unit) {
    fp->complaints.count = 0;
    for (unsigned i = 0, count = clang_getNumDiagnostics(unit); i < count; i++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
        const token *at = token_at(&fp->parser, clang_getDiagnosticLocation(diagnostic));
        const char *said = take_string(clang_getDiagnosticSpelling(diagnostic));
        /* libclang has no place for our attribute in a cast, and reads on without it. */
        if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error &&
            !is(at, ASYNC_MARKER) && !is_failed_assertion(said))
            PUSH(fp->complaints, ((complaint){at, said}));
        clang_disposeDiagnostic(diagnostic);
    }
}

/* Marks the built-ins whose calls libclang has rejected, and says whether any of them is new. */
static bool find_unknown_builtins(const file_parser *fp) {
    bool found = false;
    FOR_EACH (said, fp->complaints) {
        word *name = said.at->word;
        if (starts_with(name->text, "__builtin_") && is(said.at + 1, "(") && !said.at->stand_in &&
            !name->names_unknown_builtin)
            found = name->names_unknown_builtin = true;
    }
    return found;
}

/* Goes through the tokens before `end` that are in no function. */
static void search_file_scope(file_parser *fp, token *end) {
    for (token *t = fp->searched; t < end; t++) {
        if (t->kind == TOKEN_NAME && is_any(t, "struct union enum"))
            skip_attributes(t + 1)->word->names_outer_tag = true;
        if (t->kind == TOKEN_NAME && is_any(t, TYPEOF_WORDS " sizeof") && is(t + 1, "("))
            t = t[1].match;
        if (t->is_marker && is_any(t, AWAIT_MARKER " " DEFER_MARKER))
            report_unreadable(t, format("'%s' stands outside any function", user_spelling(t)));
    }
    fp->searched = end > fp->searched ? end : fp->searched;
}

/* Lowering must never meet one of these that the tree does not know of. */
static void find_lost_keywords(parser *p) {
    for (token *t = p->function->body->first; t <= p->function->last; t++) {
        if (t->kind == TOKEN_NAME && !t->claimed && !t->unevaluated &&
            is_any(t, AWAIT_MARKER " " DEFER_MARKER " return break continue case"))
            note_trouble(p, t, format("libclang does not show this '%s'", user_spelling(t)));
    }
}

static void classify(function *fn) {
    fn->is_macro_form = starts_with(fn->name->word->text, "weft__");
    for (const token *t = fn->first; t <= fn->last; t++) {
        fn->has_defer |= t->is_marker && is(t, DEFER_MARKER);
        fn->is_macro_form |=
            starts_with(t->word->text, "weft__start_") || is(t, "weft__this_thread");
    }
    fn->name->word->names_macro_function = fn->is_macro_form;
    fn->is_lowered = !fn->is_macro_form && (fn->is_async || fn->has_defer);
}

static function *begin_definition(file_parser *fp, piece source) {
    parser *p = &fp->parser;
    function *fn = NEW(function);
    fn->name = token_at(p, clang_getCursorLocation(source.cursor));
    fn->first = declaration_start(source.first);
    fn->last = source.last;
    fn->direct_entries = fp->direct_entries;
    fn->is_in_addon = fp->is_in_addon;
    *p = (parser){.source = p->source,
                  .function = fn,
                  .function_cursor = source.cursor,
                  .scope_end = fn->last};
    mark_tokens(fn);
    return fn;
}

static const char *explain_trouble(const parser *p) {
    if (libclang_release() >= RELEASE_WITH_C23 || !is_c23(p->source))
        return p->trouble_reason;
    return format("%s (weftc was built with libclang %d, and some of C23 needs %d)",
                  p->trouble_reason, libclang_release(), RELEASE_WITH_C23);
}

static void end_definition(file_parser *fp, function *fn) {
    const parser *p = &fp->parser;
    if (!p->trouble) {
        PUSH(fp->found, fn);
        return;
    }
    /* Plain C that libclang cannot read goes to the compiler unchecked. */
    if (!fn->is_lowered && !fn->has_defer && !find_await(fn->first, fn->last))
        return;
    fn->is_partial = true;
    if (fn->body && p->trouble_reason)
        PUSH(fp->found, fn);
    if (p->trouble_reason)
        report_unreadable(p->trouble, explain_trouble(p));
    else
        report_too_deep(p->trouble);
}

/* A user's function may get its braces from a macro of a system header. */
static bool is_all_system(const function *fn) {
    const token *t = fn->name;
    while (t <= fn->last && t->in_system_header)
        t++;
    return t > fn->last;
}

static void parse_function(file_parser *fp, piece source) {
    parser *p = &fp->parser;
    if (!is(source.last, "}") || source.first < fp->searched)
        return;
    function *fn = begin_definition(fp, source);
    token *body = source.last->match;
    search_file_scope(fp, body);
    fp->searched = source.last + 1;
    fn->is_async = is_async_declaration(p, source.cursor);
    CXType type = clang_getCursorType(source.cursor);
    fn->is_variadic = type.kind == CXType_FunctionProto && clang_isFunctionTypeVariadic(type);
    fn->result = object_facts_of(clang_getCursorResultType(source.cursor));
    fn->result.name = integer_type_name(clang_getCursorResultType(source.cursor));
    classify(fn);
    if (is_all_system(fn) && !fn->is_lowered && !find_await(body, source.last))
        return;

    FOR_EACH (said, fp->complaints) {
        if (said.at >= fn->first && said.at <= fn->last)
            note_trouble(p, said.at, said.text);
    }
    for (fn->parameter_list = fn->name + 1; is(fn->parameter_list, ")");)
        fn->parameter_list++;
    fn->parameter_list = skip_attributes(fn->parameter_list);
    cursors children = children_of(source.cursor);
    if (children.count == 0 || children.items[children.count - 1].kind != CXCursor_CompoundStmt ||
        !is(fn->parameter_list, "("))
        note_trouble(p, fn->name, "libclang rejects the function");
    else {
        if (!p->trouble)
            parse_parameters(p, body);
        fn->body = parse_statement(p, piece_of(p, children.items[children.count - 1]));
        find_lost_keywords(p);
    }
    if (!p->trouble)
        bind_names(p);
    if (fn->is_lowered)
        check_statement_attributes(fn);
    end_definition(fp, fn);
}

/* A table of functions is where an async one most often goes into a plain pointer. */
static void parse_variable(file_parser *fp, piece source) {
    parser *p = &fp->parser;
    CXCursor value = clang_Cursor_getVarDeclInitializer(source.cursor);
    if (clang_Cursor_isNull(value))
        return;
    piece written = piece_of(p, value);
    bool names_async = false;
    for (const token *t = written.first; t <= written.last; t++)
        names_async |= t->word->names_async_function;
    if (!names_async)
        return;
    function *fn = begin_definition(fp, source);
    fn->body = parse_expression(p, written);
    mark_initialiser(p, fn->body, clang_getCursorType(source.cursor),
                     is_async_declaration(p, source.cursor));
    end_definition(fp, fn);
}

/* A pointer in a struct may be async too. */
static void read_declaration(const parser *p, CXCursor declaration) {
    if (declaration.kind == CXCursor_StructDecl || declaration.kind == CXCursor_UnionDecl) {
        cursors members = children_of(declaration);
        FOR_EACH (member, members)
            read_declaration(p, member);
    } else if (is_async_declaration(p, declaration)) {
        read_async_attributes(p, declaration);
    }
}

static void parse_file_scope(file_parser *fp, CXTranslationUnit unit) {
    const parser *p = &fp->parser;
    cursors declarations = children_of(clang_getTranslationUnitCursor(unit));
    /* One `async` on any declaration counts for them all. */
    FOR_EACH (declaration, declarations) {
        if (declaration.kind == CXCursor_FunctionDecl && is_async_declaration(p, declaration))
            token_at(p, clang_getCursorLocation(declaration))->word->names_async_function = true;
    }
    FOR_EACH (declaration, declarations) {
        if (declaration.kind == CXCursor_VarDecl) {
            fp->is_in_addon |= is(token_at(p, clang_getCursorLocation(declaration)), ADDON_NAME);
            parse_variable(fp, piece_of(p, declaration));
        }
        read_declaration(p, declaration);
        if (declaration.kind != CXCursor_FunctionDecl)
            continue;
        const char *name = token_at(p, clang_getCursorLocation(declaration))->word->text;
        if (starts_with(name, DIRECT_PREFIX))
            fp->direct_entries = format("%s %s", name, fp->direct_entries);
        if (clang_isCursorDefinition(declaration))
            parse_function(fp, piece_of(p, declaration));
    }
    search_file_scope(fp, p->source->last);
}

/* NULL if libclang fails altogether. */
static CXTranslationUnit run_libclang(file_parser *fp, CXIndex index, strings flags) {
    text contents = text_for_libclang(fp->parser.source);
    struct CXUnsavedFile file = {"expanded.c", contents.items, contents.count};
    CXTranslationUnit unit;
    if (clang_parseTranslationUnit2(index, file.Filename, flags.items, (int)flags.count, &file, 1,
                                    CXTranslationUnit_KeepGoing, &unit) != CXError_Success)
        return NULL;
    read_complaints(fp, unit);
    return unit;
}

functions parse(expansion *source, const parse_options *options) {
    file_parser fp = {.parser.source = source, .searched = source->first, .direct_entries = ""};
    if (source->unmatched) {
        report_unreadable(source->unmatched, "the bracket has no partner");
        return fp.found;
    }
    if (!is_within_limits(source))
        return fp.found;
    if (is_c23(source))
        merge_repeated_definitions(source);

    strings flags = flags_for_libclang(source, options);
    CXIndex index = clang_createIndex(0, 0);
    CXTranslationUnit unit = run_libclang(&fp, index, flags);
    if (unit && find_unknown_builtins(&fp)) {
        clang_disposeTranslationUnit(unit);
        unit = run_libclang(&fp, index, flags);
    }
    if (unit) {
        parse_file_scope(&fp, unit);
        check_pragmas_round(source, fp.found);
        clang_disposeTranslationUnit(unit);
    } else {
        report_unreadable(source->last - 1, format("libclang fails on this file for the target %s",
                                                   options->target ? options->target : "in use"));
    }
    clang_disposeIndex(index);
    return fp.found;
}
