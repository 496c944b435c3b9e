/* The attributes that lowering cannot leave as they are. libclang shows few of them, so this reads
 * the tokens. */
#include "parse/parser.h"

#include "message.h"

/* These are about a function's code and not its calls, so its body needs them too. */
#define CODE_ATTRIBUTES                                                                            \
    "target target_clones optimize optnone minsize cold hot section flatten no_sanitize "          \
    "no_sanitize_address no_address_safety_analysis no_sanitize_thread no_sanitize_undefined "     \
    "no_sanitize_memory no_sanitize_coverage disable_sanitizer_instrumentation stack_protect "     \
    "no_stack_protector no_instrument_function no_profile_instrument_function no_split_stack "     \
    "zero_call_used_regs min_vector_width speculative_load_hardening"

static token *name_in(const parser *p, CXCursor declaration) {
    return token_at(p, clang_getCursorLocation(declaration));
}

static void refuse(const token *at, const token *name) {
    const char *subject = name->kind == TOKEN_NAME ? format("async function '%s'", name->word->text)
                                                   : "an async function";
    report_error(at, format("%s cannot be '%s'", subject, attribute_name(at)),
                 "remove the attribute: the function returns early when it suspends");
}

/* The attributes of a declaration, but not those of its parameters or its other declarators. */
static tokens attributes_of(const parser *p, CXCursor declaration) {
    token *name = name_in(p, declaration);
    token *first = declaration.kind == CXCursor_ParmDecl ? piece_of(p, declaration).first
                                                         : declaration_start(name);
    tokens found = {0};
    size_t shared = SIZE_MAX;
    for (token *t = first; t < p->source->last; t = t < name && t->match > name ? t + 1 : skip(t)) {
        if (t > name && (is_any(t, "; , { } =") || (t->match && t->match < first)))
            break;
        bool ends_specifiers = t->kind == TOKEN_NAME && is_any(t + 1, "( , ;") &&
                               !is_any(t, ATTRIBUTE_WORDS " " TYPEOF_WORDS " __declspec");
        if (ends_specifiers && shared == SIZE_MAX)
            shared = found.count;
        if (is(t, ",") && shared < found.count)
            found.count = shared;
        tokens names = attributes_at(t);
        FOR_EACH (attribute, names)
            PUSH(found, attribute);
        if (is(t, "_Noreturn"))
            PUSH(found, t);
        if (is(t, "__declspec"))
            PUSH(found, t + 2);
    }
    return found;
}

static void refuse_among(tokens attributes, const token *name) {
    FOR_EACH (attribute, attributes) {
        if (one_of(attribute_name(attribute), REFUSED_ATTRIBUTES))
            refuse(attribute, name);
    }
}

static enum CXChildVisitResult find_model(CXCursor child, CXCursor parent, CXClientData model) {
    (void)parent;
    if (child.kind == CXCursor_DeclRefExpr)
        *(CXCursor *)model = clang_getCursorReferenced(child);
    return child.kind == CXCursor_ParenExpr ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

/* With `typeof(other) name;` or `type name;`, the attributes come from elsewhere, and gcc takes
 * `const` and `volatile` for `const` and `noreturn`. */
static void read_borrowed_type(const parser *p, CXCursor function) {
    token *name = name_in(p, function);
    if (is_any(skip_attributes(name + 1), "( )"))
        return;
    token *qualifier = next_outer(declaration_start(name), name, "const __const volatile");
    if (qualifier <= name)
        refuse(qualifier, name);
    CXCursor model = clang_getNullCursor();
    clang_visitChildren(function, find_model, &model);
    if (model.kind == CXCursor_FunctionDecl && !is_async_declaration(p, model))
        refuse_among(attributes_of(p, model), name);
}

void read_async_attributes(const parser *p, CXCursor declaration) {
    token *name = name_in(p, declaration);
    tokens own = attributes_of(p, declaration);
    refuse_among(own, name);
    /* An async typedef has been read where it stands. */
    for (CXType t = clang_getCursorType(declaration); t.kind != CXType_Invalid; t = inner_type(t)) {
        CXCursor named = clang_getTypeDeclaration(t);
        if (t.kind == CXType_Typedef && !is_async_declaration(p, named))
            refuse_among(attributes_of(p, named), name);
    }
    if (declaration.kind != CXCursor_FunctionDecl)
        return;
    read_borrowed_type(p, declaration);
    bool is_at_file_scope = !p->function || name < p->function->first || name > p->function->last;
    FOR_EACH (attribute, own) {
        if (is_at_file_scope && one_of(attribute_name(attribute), CODE_ATTRIBUTES))
            PUSH(name->word->code_attributes, attribute);
    }
}

void check_statement_attributes(const function *fn) {
    for (token *t = fn->last->match; t < fn->last; t++) {
        tokens names = attributes_at(t);
        FOR_EACH (name, names) {
            bool is_openmp = equal(attribute_name(attribute_start(name)), "omp");
            if (is_openmp || equal(attribute_name(name), "musttail"))
                report_error(name,
                             format("%s cannot be used in a function that is async or defers",
                                    is_openmp ? "an OpenMP attribute" : "'musttail'"),
                             "move that code into a plain function");
        }
    }
}
