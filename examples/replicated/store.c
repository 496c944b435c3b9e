#include "store.h"

#include "log.h"
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 256,
    MAX_WORDS = 4
};

#define REPLICA_PATIENCE WEFT_SEC(1)
#define CLIENT_PATIENCE WEFT_SEC(300)

struct store {
    const char *replica;
    struct log log;
    /* The newest record for each key. */
    void *tree;
    uint64_t last_version;
};

/* A record begins with its key, so the tree can compare it with a bare one. */
static int compare_keys(const void *one, const void *other) {
    return strcmp(one, other);
}

static struct record *find(struct store *store, const char *key) {
    void **node = tfind(key, &store->tree, compare_keys);
    return node ? *node : NULL;
}

/* A copy that a partition has held up may come after a newer one. */
static int apply(void *context, const struct record *record) {
    struct store *store = context;
    if (record->version > store->last_version)
        store->last_version = record->version;
    struct record *kept = find(store, record->key);
    if (kept) {
        if (record->version > kept->version)
            *kept = *record;
        return 0;
    }
    if ((kept = malloc(sizeof *kept)))
        *kept = *record;
    if (kept && tsearch(kept, &store->tree, compare_keys))
        return 0;
    free(kept);
    return -ENOMEM;
}

static void forget_all(struct store *store) {
    while (store->tree) {
        struct record *record = *(void **)store->tree;
        tdelete(record, &store->tree, compare_keys);
        free(record);
    }
}

/* A connection for each copy is slow, but leaves nothing to mend after a failure. */
static async int copy_to(const char *replica, const struct record *record) {
    weft_stream *peer;
    int error = await weft_connect(&peer, replica, NULL);
    if (error < 0)
        return error;
    defer weft_close(peer);
    weft_appendf(peer, "COPY %" PRIu64 " %s %s\n", record->version, record->key, record->value);
    if ((error = await weft_flush(peer)) < 0)
        return error;
    char reply[LINE_SIZE];
    ssize_t length = await weft_read_line(peer, reply, sizeof reply);
    if (length < 0)
        return (int)length;
    return strcmp(reply, "OK") == 0 ? 0 : -EIO;
}

/* The primary's own disk comes first, so that no restart can make it use a version again. */
static async int put(struct store *store, uint64_t version, const char *key, const char *value) {
    struct record record = {.version = version};
    if (strlen(key) >= sizeof record.key || strlen(value) >= sizeof record.value)
        return -EMSGSIZE;
    memcpy(record.key, key, strlen(key));
    memcpy(record.value, value, strlen(value));
    int error = await log_append(&store->log, record);
    if (error == 0)
        error = apply(store, &record);
    if (error == 0 && store->replica)
        error = await weft_timeout(REPLICA_PATIENCE, copy_to(store->replica, &record));
    return error;
}

/* Gives how many words there are, of which it stores the first `MAX_WORDS`. */
static int split(char *line, char **words) {
    int count = 0;
    for (char *word; (word = strtok_r(line, " ", &line)); count++)
        if (count < MAX_WORDS)
            words[count] = word;
    return count;
}

static async int answer(struct store *store, weft_stream *client) {
    char line[LINE_SIZE], *words[MAX_WORDS];
    ssize_t length = await weft_read_line(client, line, sizeof line);
    if (length < 0)
        return (int)length;
    int count = (size_t)length == strlen(line) ? split(line, words) : 0;
    if (count == 2 && strcmp(words[0], "GET") == 0) {
        const struct record *record = find(store, words[1]);
        weft_appendf(client, "%s%s\n", record ? "VALUE " : "NONE", record ? record->value : "");
        return await weft_flush(client);
    }
    int error = -EINVAL;
    if (count == 3 && strcmp(words[0], "SET") == 0 && store->replica)
        error = await put(store, ++store->last_version, words[1], words[2]);
    else if (count == 4 && strcmp(words[0], "COPY") == 0 && !store->replica)
        error = await put(store, strtoull(words[1], NULL, 10), words[2], words[3]);
    weft_appendf(client, "%s%s\n", error ? "ERROR " : "OK", error ? weft_strerror(error) : "");
    return await weft_flush(client);
}

static async void attend(struct store *store, weft_stream *client) {
    defer weft_close(client);
    while (await weft_timeout(CLIENT_PATIENCE, answer(store, client)) == 0)
        continue;
}

async int store_serve(weft_listener *listener, const char *folder, const char *replica) {
    struct store store = {.replica = replica};
    defer forget_all(&store);
    defer weft_close(store.log.file);
    int error = await log_open(&store.log, folder, apply, &store);

    WEFT_GROUP(clients);
    weft_stream *client;
    while (error == 0 && (error = await weft_accept(listener, &client)) == 0)
        weft_spawn(&clients, attend(&store, client));
    return error;
}
