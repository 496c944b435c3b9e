#include "base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHUNK_SIZE = 1 << 20
};

typedef struct chunk {
    struct chunk *older;
    size_t size;
    size_t used;
    _Alignas(max_align_t) char bytes[];
} chunk;

static chunk *newest;

void *allocate(size_t size) {
    size = (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
    if (!newest || newest->size - newest->used < size) {
        size_t room = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        chunk *fresh = calloc(1, sizeof(chunk) + room);
        if (!fresh) {
            fputs("weftc: error: out of memory\n", stderr);
            exit(1);
        }
        fresh->older = newest;
        fresh->size = room;
        newest = fresh;
    }
    newest->used += size;
    return newest->bytes + newest->used - size;
}

void *grow(void *items, size_t count, size_t extra, size_t *capacity, size_t item_size) {
    if (count + extra <= *capacity)
        return items;
    *capacity = 2 * count + extra + 1;
    void *larger = allocate(*capacity * item_size);
    return count > 0 ? memcpy(larger, items, count * item_size) : larger;
}

void append_bytes(text *to, const char *bytes, size_t count) {
    to->items = grow(to->items, to->count, count + 1, &to->capacity, 1);
    memcpy(to->items + to->count, bytes, count);
    to->count += count;
    to->items[to->count] = '\0';
}

void append(text *to, const char *string) {
    append_bytes(to, string, strlen(string));
}

char *copy_bytes(const char *bytes, size_t count) {
    return memcpy(allocate(count + 1), bytes, count);
}

char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    size_t size = (size_t)vsnprintf(NULL, 0, pattern, arguments) + 1;
    va_end(arguments);
    char *result = allocate(size);
    va_start(arguments, pattern);
    vsnprintf(result, size, pattern, arguments);
    va_end(arguments);
    return result;
}

bool read_file(const char *path, text *contents) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char block[1 << 14];
    size_t count;
    do {
        count = fread(block, 1, sizeof block, file);
        append_bytes(contents, block, count);
    } while (count == sizeof block);
    bool whole = !ferror(file);
    fclose(file);
    return whole;
}

bool one_of(const char *word, const char *words) {
    size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)); at++) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

bool starts_with_any(const char *string, const char *prefixes) {
    for (const char *at = prefixes; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (strncmp(string, at, length) == 0)
            return true;
        at += length;
    }
    return false;
}

void push_words(strings *list, const char *words) {
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        PUSH(*list, copy_bytes(at, length));
        at += length;
    }
}
