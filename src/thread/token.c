/* No other thread touches a scope: a cancel is a message, which the call withdraws as it ends. */
#include "thread/token.h"

#include "core/fork.h"
#include "core/frame.h"
#include "core/wait.h"
#include "os/thread.h"
#include "thread/inbox.h"
#include <stdlib.h>
#include <weft/scope.h>

struct weft_token {
    weft__os_lock lock;
    weft__list calls;
    unsigned generation;
    bool is_passive;
    bool cancelled;
    /* The token has been freed, and the last of its calls destroys it. */
    bool freed;
};

typedef struct bound_call {
    weft__node node;
    weft__message cancel;
    weft_scope scope;
} bound_call;

weft_token *weft_token_new(void) {
    weft_token *token = weft__follow_forks() == 0 ? malloc(sizeof *token) : NULL;
    if (token)
        *token = (weft_token){.lock = WEFT__LOCK_INITIALIZER, .generation = weft__generation};
    return token;
}

weft_token *weft__token_new_passive(void) {
    weft_token *token = weft_token_new();
    if (token)
        token->is_passive = true;
    return token;
}

static bool is_inherited(const weft_token *token) {
    return token->generation != weft__generation;
}

static void lock(weft_token *token, const char *caller) {
    if (is_inherited(token))
        weft__fatal(caller, "the token was made before a fork", ": make another in the child");
    weft__os_lock_take(&token->lock);
}

void weft_token_cancel(weft_token *token) {
    lock(token, "weft_token_cancel");
    for (weft__node *node = weft__list_first(&token->calls); node && !token->cancelled;
         node = weft__list_next(&token->calls, node))
        weft__message_post(&WEFT__CONTAINER(node, bound_call, node)->cancel);
    token->cancelled = true;
    weft__os_lock_drop(&token->lock);
}

static void unlock_or_destroy(weft_token *token) {
    bool is_unused = token->freed && weft__list_empty(&token->calls);
    weft__os_lock_drop(&token->lock);
    if (!is_unused)
        return;
    weft__os_lock_destroy(&token->lock);
    free(token);
}

void weft_token_free(weft_token *token) {
    if (!token || is_inherited(token))
        return;
    weft__os_lock_take(&token->lock);
    token->freed = true;
    unlock_or_destroy(token);
}

static void cancel_arrived(weft__message *message) {
    weft_scope_cancel(&WEFT__CONTAINER(message, bound_call, cancel)->scope);
}

static int bind_call(bound_call *self, weft_token *token) {
    weft_scope_begin(&self->scope);
    self->cancel.is_passive = token->is_passive;
    int error = weft__message_expect(&self->cancel, weft__current.loop, cancel_arrived);
    if (error < 0) {
        weft_scope_cancel(&self->scope);
        return error;
    }
    lock(token, "weft_with_token");
    weft__list_append(&token->calls, &self->node);
    bool cancelled = token->cancelled;
    weft__os_lock_drop(&token->lock);
    if (cancelled) {
        weft__message_withdraw(&self->cancel);
        weft_scope_cancel(&self->scope);
    }
    return 0;
}

static void unbind_call(bound_call *self, weft_token *token) {
    if (!is_inherited(token)) {
        weft__os_lock_take(&token->lock);
        weft__list_remove(&self->node);
        unlock_or_destroy(token);
    }
    weft__message_withdraw(&self->cancel);
}

WEFT_FRAME(int64_t, weft_with_token) {
    weft__frame *call;
    weft_token *token;
    const weft__function *function;
    bound_call bound;
    int error;
};

int64_t weft__with_token(weft_token *token, weft__frame *call) {
    return WEFT_START(weft_with_token, call, token, call->site->function);
}

WEFT_BEGIN(weft_with_token, f)
    uint64_t result;
    f->error = bind_call(&f->bound, f->token);
    WEFT_AWAIT_TO(result, weft__call(f->call));
    if (f->error == 0)
        unbind_call(&f->bound, f->token);
    weft_scope_end(&f->bound.scope);
    WEFT_RETURN(weft__pass_result(f->function, result, weft_scope_cancelled(&f->bound.scope),
                                  f->error < 0 && !weft__cancelled() ? f->error : -ECANCELED));
WEFT_END
