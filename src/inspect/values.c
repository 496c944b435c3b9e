#include "inspect/values.h"

#include "core/binding.h"

enum {
    MOST_SHOWN = 8,
    LONGEST_TEXT = 80,
};

/* The first few distinct pointers of many. */
typedef struct sample {
    const void *items[MOST_SHOWN];
    size_t count;
    bool has_more;
} sample;

static void add(sample *self, const void *item) {
    for (size_t i = 0; i < self->count; i++)
        if (self->items[i] == item)
            return;
    if (self->count < MOST_SHOWN)
        self->items[self->count++] = item;
    else
        self->has_more = true;
}

static void print_value(FILE *out, const weft_local *key, const void *value) {
    if (!key->format) {
        fprintf(out, "%p", value);
        return;
    }
    char text[LONGEST_TEXT + 1] = "";
    key->format(text, sizeof text, value);
    /* A value may have come from a peer, and must not forge lines or steer a terminal. */
    for (size_t i = 0; i < LONGEST_TEXT && text[i] != '\0'; i++)
        fputc((unsigned char)text[i] < ' ' || text[i] == '\x7f' ? '?' : text[i], out);
}

static void print_key(FILE *out, const weft_local *key, const weft__census_task *tasks,
                      size_t count, int indent) {
    sample values = {0};
    for (size_t i = 0; i < count && !values.has_more; i++) {
        const void *value = weft__value_in(tasks[i].task->scope, key);
        if (value)
            add(&values, value);
    }
    if (values.count == 0)
        return;
    fprintf(out, "%*swith %s = ", indent, "", key->name);
    for (size_t i = 0; i < values.count; i++) {
        fputs(i > 0 ? ", " : "", out);
        print_value(out, key, values.items[i]);
    }
    fputs(values.has_more ? " and more\n" : "\n", out);
}

void weft__print_values(FILE *out, const weft__census_task *tasks, size_t count, int indent) {
    sample keys = {0};
    for (size_t i = 0; i < count; i++)
        for (const weft__binding *each = weft__binding_of(tasks[i].task->scope); each;
             each = each->outer)
            if (each->key && each->key->name)
                add(&keys, each->key);
    for (size_t i = 0; i < keys.count; i++)
        print_key(out, keys.items[i], tasks, count, indent);
    if (keys.has_more)
        fprintf(out, "%*swith more keys\n", indent, "");
}
