/* Keeps the branches that lowering adds out of a coverage report. */
#include "emit/printer.h"

void find_uncounted_place(printer *p, const expansion *source) {
    if (!p->options.instruments.counts_branches || p->uncounted)
        return;
    /* clang leaves out line zero. gcc needs a real line, so it gets one in Weft's header. */
    token *place = NEW(token);
    *place = *find_token(source->first, source->last, "weft__suspended");
    place->line = source->by_clang ? 0 : place->line;
    p->uncounted = place;
}

void begin_uncounted(printer *p, const token *at) {
    p->wanted = at;
    if (!p->uncounted)
        return;
    /* A branch counts for every line of its basic block. gcc ends one at the asm, and clang at the
     * label. */
    put_line(p, "__asm__ __volatile__(\"\");");
    p->wanted = p->uncounted;
    put_line(p, format("weft__uncounted%u:;", p->uncounted_labels++));
}
