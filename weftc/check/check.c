#include "check/check.h"

void check_source(const expansion *source) {
    check_keywords(source);
    check_macro_arguments(source);
    find_unusual_returns(source);
}

void check_body(const function *fn) {
    check_stack(fn);
    check_early_defers(fn);
    check_errno(fn);
    check_spinning(fn);
    check_reused_buffers(fn);
    check_thread_locks(fn);
}
