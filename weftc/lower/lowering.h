/* What the lowering of expressions, statements and defers shares. */
#ifndef WEFTC_LOWERING_H
#define WEFTC_LOWERING_H

#include "lower/lower.h"

typedef struct lowering {
    function *function;
    /* Where the statements go that must run before what is left of an expression. */
    nodes *before;
    /* Where declarations go that live as long as the statement, and as long as the user's block. */
    nodes *temporaries;
    nodes *literals;
    /* The innermost defer whose body is being lowered. */
    deferral *within;
} lowering;

/* expression.c */

/* Returns what is left of `e` once its awaits have run. */
node *lower_value(lowering *l, node *e);

/* The same for an expression whose value is not used. Nothing is left. */
void lower_effect(lowering *l, node *e);

/* Lowers the operands of `parent` from left to right. */
node *lower_operands(lowering *l, node *parent);

/* A variable of the type that `like` has as a value. */
entity *new_temporary(function *fn, const char *role, node *like, type_facts type);

node *new_declare(token *at, entity *variable);
node *new_assign(token *at, entity *variable, node *value);

/* statement.c */

node *lower_statement(lowering *l, node *statement);

/* Lowers the defers and jumps inside something that has no await. */
node *rewrite(lowering *l, node *n);

/* Lowers a statement expression's block, which then puts its value in `result` if that is set. */
node *lower_valued_block(lowering *l, node *statement_expression, entity *result);

/* A statement, or a block of them, that the flow analysis looks into. */
node *new_open_block(token *at, nodes items);
node *new_if(token *at, node *condition, node *then, node *otherwise);
node *new_label(token *at, entity *label);
node *new_goto(token *at, entity *label);

/* defer.c */

/* Makes `jump` run the defers whose scopes it leaves. `from` is the innermost one in force. */
node *route_jump(lowering *l, node *jump, deferral *from);

/* Adds the code of a defer to the end of its block. */
void lower_defer(lowering *l, const node *defer, nodes *items);

/* Adds what an await must save because it stands in a defer. */
void save_routes(lowering *l, node *await);

#endif
