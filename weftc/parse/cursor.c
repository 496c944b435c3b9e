/* From libclang's cursors to our tokens. */
#include "parse/parser.h"

#include <stdlib.h>

static token *token_at_offset(const parser *p, unsigned offset) {
    token *low = p->source->first;
    token *high = p->source->last;
    while (high - low > 1) {
        token *middle = low + (high - low) / 2;
        if (middle->parse_offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static unsigned offset_of(CXSourceLocation location) {
    unsigned offset;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

token *token_at(const parser *p, CXSourceLocation location) {
    return token_at_offset(p, offset_of(location));
}

piece piece_of(const parser *p, CXCursor cursor) {
    CXSourceRange extent = clang_getCursorExtent(cursor);
    unsigned end = offset_of(clang_getRangeEnd(extent));
    return (piece){cursor, token_at(p, clang_getRangeStart(extent)),
                   token_at_offset(p, end > 0 ? end - 1 : 0)};
}

static enum CXChildVisitResult add_child(CXCursor child, CXCursor parent, CXClientData list) {
    (void)parent;
    PUSH(*(cursors *)list, child);
    return CXChildVisit_Continue;
}

cursors children_of(CXCursor parent) {
    cursors found = {0};
    clang_visitChildren(parent, add_child, &found);
    return found;
}

token *declaration_start(token *t) {
    while (t[-1].kind != TOKEN_EDGE && !is_any(t - 1, "; { }"))
        t = t[-1].match && t[-1].match < t ? t[-1].match : t - 1;
    return t;
}

const char *take_string(CXString string) {
    const char *bytes = clang_getCString(string);
    const char *copy = format("%s", bytes ? bytes : "");
    clang_disposeString(string);
    return copy;
}

void note_trouble(parser *p, const token *at, const char *reason) {
    if (p->trouble)
        return;
    p->trouble = at >= p->function->first && at <= p->function->last ? at : p->function->name;
    p->trouble_reason = reason;
}

static void note_name(parser *p, CXCursor cursor) {
    token *name = token_at(p, clang_getCursorLocation(cursor));
    if (name < p->function->first || name > p->function->last || name->entity ||
        !is(name, take_string(clang_getCursorSpelling(cursor))))
        return;
    if (cursor.kind != CXCursor_EnumConstantDecl) {
        name->plain_name = true;
        return;
    }
    name->entity = new_entity(p->function, ENTITY_CONSTANT, name);
    name->entity->last = piece_of(p, cursor).last;
    name->entity->scope_end = p->scope_end;
}

void collect(parser *p, CXCursor parent, pieces *found) {
    cursors children = children_of(parent);
    FOR_EACH (child, children) {
        if (clang_isExpression(child.kind) || clang_isStatement(child.kind)) {
            PUSH(*found, piece_of(p, child));
        } else if (child.kind == CXCursor_MemberRef || child.kind == CXCursor_LabelRef) {
            note_name(p, child);
        } else if (child.kind == CXCursor_FieldDecl || child.kind == CXCursor_ParmDecl ||
                   child.kind == CXCursor_EnumConstantDecl) {
            note_name(p, child);
            collect(p, child, found);
        } else if (child.kind == CXCursor_StructDecl || child.kind == CXCursor_UnionDecl ||
                   child.kind == CXCursor_EnumDecl) {
            /* A definition comes again with each declarator that uses it. */
            token *end = piece_of(p, child).last;
            if (!end->claimed) {
                end->claimed = true;
                collect(p, child, found);
            }
        }
    }
}

static int by_position(const void *a, const void *b) {
    const piece *x = a;
    const piece *y = b;
    if (x->first != y->first)
        return x->first < y->first ? -1 : 1;
    return (x->last < y->last) - (x->last > y->last);
}

pieces pieces_within(pieces all, const token *first, const token *last) {
    if (all.count > 1)
        qsort(all.items, all.count, sizeof(piece), by_position);
    pieces chosen = {0};
    FOR_EACH (candidate, all) {
        if (candidate.first < first || candidate.last > last || candidate.last < candidate.first)
            continue;
        PUSH(chosen, candidate);
        first = candidate.last + 1;
    }
    return chosen;
}

node *assemble(parser *p, node_kind kind, token *first, token *last, nodes kids) {
    node *whole = new_node(kind, first);
    token *next = first;
    FOR_EACH (kid, kids) {
        if (kid->first < next)
            note_trouble(p, kid->first, "libclang reports parts that overlap");
        while (next < kid->first)
            PUSH(whole->parts, token_node(next++));
        PUSH(whole->parts, kid);
        next = kid->last + 1;
    }
    while (next <= last)
        PUSH(whole->parts, token_node(next++));
    whole->last = next - 1;
    return whole;
}
