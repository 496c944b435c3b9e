#include "core/task.h"

#include "core/scope.h"

bool weft__is_group(weft__scope *scope) {
    (void)scope;
    return false;
}

void weft__group_attach(weft__group *group, weft__scope *parent) {
    *group = (weft__group){0};
    weft__scope_attach(&group->scope, parent);
    group->scope.holds_off = weft__is_group;
    if (!parent->outermost)
        group->scope.outermost = group;
}

void weft__task_start(weft__group *group, weft__frame *call) {
    weft__task_start_in(WEFT__NEW(weft__task), group, call);
}
