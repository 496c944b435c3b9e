#include "core/task.h"

#include "core/scope.h"

void weft__group_attach(weft__group *group, weft__scope *parent) {
    __builtin_memset(&group->joiners, 0, sizeof *group - offsetof(weft__group, joiners));
    weft__scope_attach(&group->scope, parent);
    group->scope.kind = WEFT__GROUP_SCOPE;
    if (!parent->anchor)
        group->scope.anchor = &group->scope;
}

void weft__task_start(weft__group *group, weft__frame *call) {
    weft__task_start_in(WEFT__NEW(weft__task), group, call);
}
