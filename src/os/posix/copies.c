/* Each copy has an ELF note that leads to its record. Unlike a symbol, a note is there in a program
 * that exports nothing or is stripped, and the dynamic linker merges none. */
#include "os/copies.h"

#include <stddef.h>

__attribute__((used)) weft__copy weft__own_copy;

#ifdef __ELF__
#include <link.h>
#include <string.h>

#define NOTE_OWNER "libweft"
#define NOTE_TYPE 1
#define TEXT(number) TEXT_OF(number)
#define TEXT_OF(number) #number

typedef struct note_header {
    uint32_t owner_size;
    uint32_t content_size;
    uint32_t type;
} note_header;

typedef struct copy_note {
    note_header header;
    char owner[sizeof NOTE_OWNER];
    /* From this member to the record. An address would need a relocation in read-only memory. */
    int32_t distance;
} copy_note;

/* clang-format off */
__asm__(".pushsection .note.weft, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, " TEXT(NOTE_TYPE) "\n"
        ".asciz \"" NOTE_OWNER "\"\n"
        ".long weft__own_copy - .\n"
        ".popsection");
/* clang-format on */

typedef struct search {
    bool (*matches)(weft__copy *other);
    weft__copy *found;
} search;

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static weft__copy *copy_in_notes(const char *notes, size_t size, size_t alignment) {
    const copy_note wanted = {{sizeof NOTE_OWNER, sizeof(int32_t), NOTE_TYPE}, NOTE_OWNER, 0};
    const size_t fixed = offsetof(copy_note, distance);
    for (size_t at = 0; at + sizeof wanted <= size;) {
        copy_note note;
        memcpy(&note, notes + at, sizeof note);
        if (memcmp(&note, &wanted, fixed) == 0)
            return (weft__copy *)(void *)(notes + at + fixed + note.distance);
        at = round_up(at + sizeof note.header + note.header.owner_size, alignment);
        at = round_up(at + note.header.content_size, alignment);
    }
    return NULL;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    search *self = argument;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_NOTE)
            continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const char *notes = (const char *)(module->dlpi_addr + segment->p_vaddr);
        weft__copy *copy = copy_in_notes(notes, segment->p_memsz, segment->p_align == 8 ? 8 : 4);
        if (copy && copy != &weft__own_copy && atomic_load(&copy->is_ready) &&
            self->matches(copy)) {
            self->found = copy;
            return 1;
        }
    }
    return 0;
}

weft__copy *weft__find_copy(bool (*matches)(weft__copy *other)) {
    search self = {.matches = matches};
    dl_iterate_phdr(search_module, &self);
    return self.found;
}
#else
weft__copy *weft__find_copy(bool (*matches)(weft__copy *other)) {
    (void)matches;
    return NULL;
}
#endif
