/* What the files of the parse stage share. No other stage sees libclang. */
#ifndef WEFTC_PARSER_H
#define WEFTC_PARSER_H

#include "parse/parse.h"
#include <clang-c/Index.h>

#define ASYNC_ANNOTATION "weft_async"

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

/* The text for libclang: the same tokens, with those it would not understand replaced. */
text text_for_libclang(expansion *source);
strings flags_for_libclang(const expansion *source, const parse_options *options);

/* cursor.c */

token *token_at(const parser *p, CXSourceLocation location);
piece piece_of(const parser *p, CXCursor cursor);
cursors children_of(CXCursor parent);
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
bool is_async_type(CXType type);
bool is_async_declaration(const parser *p, CXCursor declaration);

/* conversion.c: each marks the operands that are converted to a type that is not async. */

void mark_arguments(const parser *p, CXCursor call, const node *built);
void mark_initialiser(const parser *p, node *value, CXType type, bool target_is_async);

/* expression.c, statement.c, declaration.c */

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
void bind_names(function *fn);

#endif
