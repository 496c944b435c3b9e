/* A file of records, each of which is on the disk before the next is written. */
#ifndef LOG_H
#define LOG_H

#include <weft.h>

struct record {
    char key[32];
    char value[128];
    /* Of two records for a key, the one with the higher version counts. */
    uint64_t version;
    uint64_t checksum;
};

/* It starts zeroed. */
struct log {
    weft_stream *file;
    /* Where the last whole record ends. */
    int64_t end;
    weft_mutex lock;
};

typedef int log_reader(void *context, const struct record *record);

/* Opens or makes the log in `folder`, and passes each record to `reader`. Gives -EBADMSG for damage
 * that no crash explains. The caller closes `file`, also after a failure. */
async int log_open(struct log *log, const char *folder, log_reader *reader, void *context);

/* After a failure, the record may or may not be found by the next `log_open`. */
async int log_append(struct log *log, struct record record);

#endif
