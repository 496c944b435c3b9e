#ifndef WEFT_THREAD_TOKEN_H
#define WEFT_THREAD_TOKEN_H

#include <weft/token.h>

/* `weft_token_new`, for a token whose calls do not keep their loops from reporting a deadlock. */
weft_token *weft__token_new_passive(void);

#endif
