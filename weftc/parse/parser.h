/* What the files of the parse stage share. No other stage sees libclang. */
#ifndef WEFTC_PARSER_H
#define WEFTC_PARSER_H

#include "parse/parse.h"
#include <clang-c/Index.h>

#define ASYNC_ANNOTATION "weft_async"

/* Each of these lets the compiler assume what a suspension, which returns zero, makes untrue.
 * `copy` can bring any of the others. */
#define REFUSED_ATTRIBUTES                                                                         \
    "pure const unsequenced reproducible noalias noreturn _Noreturn returns_nonnull copy"

/* With one of these, a compound literal needs no place in the frame. */
#define LASTING_WORDS "static constexpr thread_local _Thread_local __thread"

enum {
    /* The first libclang that has all the keywords and the grammar of C23. */
    RELEASE_WITH_C23 = 19
};

typedef struct parser {
    expansion *source;
    function *function;
    CXCursor function_cursor;
    token *scope_end;
    unsigned depth;
    /* The first thing in the function that could not be read, and why. */
    const token *trouble;
    const char *trouble_reason;
} parser;

/* A cursor, and the tokens that it covers. */
typedef struct piece {
    CXCursor cursor;
    token *first;
    token *last;
} piece;

typedef LIST(piece) pieces;
typedef LIST(CXCursor) cursors;

/* dialect.c */

/* Whether the compiler reads the file as C23 or later, or as a draft of it. */
bool is_c23(const expansion *source);
int libclang_release(void);

/* Has libclang read nothing from `first` to `last`. */
void hide_from_libclang(token *first, const token *last);

/* The text for libclang: the same tokens, with those it would not understand replaced. */
text text_for_libclang(expansion *source);
strings flags_for_libclang(const expansion *source, const parse_options *options);

/* builtins.c */

/* Declares the stand-ins. */
extern const char builtins_prelude[];

/* Gives a stand-in to a call of the built-in at `name`, if libclang needs one. */
void stand_in_for_builtin(const expansion *source, token *name);

/* Whether `t` names a built-in whose result has the type of its first argument. */
bool is_like_first_argument(const token *t);

/* literals.c */

/* What libclang reads for a number or an embedding. */
const char *stand_in_for_literal(const token *t);

/* repeats.c */

/* Turns each definition of a tag that repeats one in scope into a mention of that one. */
void merge_repeated_definitions(const expansion *source);

/* attributes.c */

/* For an async declaration: refuses the attributes that a suspension belies, and notes those that
 * the body needs too. */
void read_async_attributes(const parser *p, CXCursor declaration);

/* For a function that is lowered: refuses the attributes of statements that are more than hints. */
void check_statement_attributes(const function *fn);

/* pragmas.c */

/* Refuses the pragmas that would mean something else round the lowered code. */
void check_pragmas_round(const expansion *source, functions all);

/* cursor.c */

token *token_at(const parser *p, CXSourceLocation location);
piece piece_of(const parser *p, CXCursor cursor);
cursors children_of(CXCursor parent);
/* The first token of the declaration, other than a parameter's, that `t` stands in. */
token *declaration_start(token *t);
const char *take_string(CXString string);
void note_trouble(parser *p, const token *at, const char *reason);

/* Adds the expressions and statements directly inside `parent` to `found`, and notes the names
 * that are declared on the way. */
void collect(parser *p, CXCursor parent, pieces *found);

/* Those of `all` that lie from `first` to `last`, in order and without repeats. */
pieces pieces_within(pieces all, const token *first, const token *last);

/* A node whose parts are `kids` and the tokens round them. */
node *assemble(parser *p, node_kind kind, token *first, token *last, nodes kids);

/* type.c */

type_facts facts_of(CXType type);
type_facts object_facts_of(CXType type);
/* NULL unless `type` is one of the standard integer types. */
const char *integer_type_name(CXType type);
/* One step inwards: through a typedef, a pointer or an array. Invalid at the end. */
CXType inner_type(CXType type);
bool is_async_type(CXType type);
bool is_async_declaration(const parser *p, CXCursor declaration);

/* conversion.c: each marks the operands that are converted to a type that is not async. */

void mark_arguments(const parser *p, CXCursor call, const node *built);
void mark_initialiser(const parser *p, node *value, CXType type, bool target_is_async);

/* expression.c, statement.c, declaration.c */

/* The first `spellings` outside brackets from `t` on, or the token after `last`. */
token *next_outer(token *t, const token *last, const char *spellings);

/* Makes the `constexpr` among these specifiers static, and says whether there is one. */
bool make_constant_static(token *first, const token *last);

node *parse_expression(parser *p, piece source);
node *parse_statement(parser *p, piece source);
node *parse_declaration(parser *p, piece source);
void parse_parameters(parser *p, token *body);

/* bind.c */

/* Marks what is never evaluated, and the names of attributes. Comes before the tree is built. */
void mark_tokens(function *fn);

/* For the tokens of a variable-length type, in which the operand of `typeof` runs after all. */
void mark_typeof_evaluated(token *first, const token *last);

/* Finds the tags, and ties each name to what it means. Comes after the tree is built. */
void bind_names(parser *p);

#endif
