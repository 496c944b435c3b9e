/* Memory, lists and text. Everything lives until the process ends. */
#ifndef WEFTC_BASE_H
#define WEFTC_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Zeroed memory. Ends the program if there is none. */
void *allocate(size_t size);

#define NEW(type) ((type *)allocate(sizeof(type)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array, which starts zeroed. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Returns room for `count + extra` items that starts with the first `count` of `items`. */
void *grow(void *items, size_t count, size_t extra, size_t *capacity, size_t item_size);

#define PUSH(list, value)                                                                          \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_ = (value);                                               \
        (list).items = grow((list).items, (list).count, 1, &(list).capacity, sizeof pushed_);      \
        (list).items[(list).count++] = pushed_;                                                    \
    } while (0)

/* Runs a statement with `item` set to each item in turn. The list may grow meanwhile. */
#define FOR_EACH(item, list)                                                                       \
    for (size_t item##_at = 0, item##_on = 1; item##_on && item##_at < (list).count; item##_at++)  \
        for (__typeof__(*(list).items) item = (item##_on = 0, (list).items[item##_at]);            \
             !item##_on; item##_on = 1)

typedef LIST(const char *) strings;

/* Once anything has been appended, a zero byte follows the last item. */
typedef LIST(char) text;

void append_bytes(text *to, const char *bytes, size_t count);
void append(text *to, const char *string);
char *copy_bytes(const char *bytes, size_t count);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Returns false, with `errno` set, if the file cannot be read. */
bool read_file(const char *path, text *contents);

static inline bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Whether `word` is one of the space-separated `words`. */
bool one_of(const char *word, const char *words);

/* Whether `string` starts with one of the space-separated `prefixes`. */
bool starts_with_any(const char *string, const char *prefixes);

/* Adds each of the space-separated `words`. */
void push_words(strings *list, const char *words);

#endif
