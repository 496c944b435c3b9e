/*
 * Events in Chrome's trace event format. Each task is a thread there, with a slice for each run and
 * each wait, and each wake or spawn is a flow from one run to another.
 */
#include "inspect/trace.h"

#include <inttypes.h>
#include <stdlib.h>

/* What is known of the task at one address. Each member counts events from 1, so 0 is none. */
typedef struct history {
    uint32_t latest;
    uint32_t last_run;
    uint32_t queued;
    /* The run that queued it, and that run's track. */
    uint32_t waker;
    uint32_t waker_track;
    /* Counts tasks from 1. */
    uint32_t track;
} history;

typedef struct writer {
    FILE *out;
    const weft__trace *events;
    uint64_t dropped;
    history *table;
    size_t slots;
    uint32_t tracks;
    /* The latest run, and its track. */
    uint32_t run;
    uint32_t run_track;
    long process;
} writer;

static const weft__trace_event *event_at(const writer *self, uint32_t number) {
    return &self->events->ring[(self->dropped + number - 1) % self->events->capacity];
}

static history *history_of(const writer *self, uint32_t number) {
    uintptr_t task = event_at(self, number)->task;
    size_t slot = (size_t)((task * UINT64_C(0x9e3779b97f4a7c15)) >> 32) % self->slots;
    while (self->table[slot].latest && event_at(self, self->table[slot].latest)->task != task)
        slot = (slot + 1) % self->slots;
    self->table[slot].latest = number;
    return &self->table[slot];
}

/* The length of the UTF-8 character at `text`, or 0 if it is malformed. */
static size_t character_length(const unsigned char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80)
        return 1;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* JSON must be UTF-8, and a file's name need not be. Its stray bytes are taken as Latin-1. */
static void write_escaped(const writer *self, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = character_length(next);
        if (length == 0 || *next == '"' || *next == '\\' || *next < ' ')
            fprintf(self->out, "\\u%04x", (unsigned)*next++);
        else
            while (length-- > 0)
                fputc(*next++, self->out);
    }
}

/* In microseconds. `%f` would follow the locale. */
static void write_time(const writer *self, const char *key, int64_t time) {
    fprintf(self->out, ",\"%s\":%" PRId64 ".%03d", key, time / 1000, (int)(time % 1000));
}

/* Viewers read doubles, in which the clock's own readings lose nanoseconds after a long uptime. */
static void write_moment(const writer *self, int64_t time) {
    write_time(self, "ts", time - self->events->start);
}

/* Leaves the event's object open. */
static void begin(const writer *self, char phase, const char *category, const char *name,
                  uint32_t track) {
    fprintf(self->out,
            ",\n{\"ph\":\"%c\",\"pid\":%ld,\"tid\":%" PRIu32 ",\"cat\":\"%s\",\"name\":\"", phase,
            self->process, track, category);
    write_escaped(self, name);
    fputc('"', self->out);
}

static void begin_slice(const writer *self, const char *category, const char *name, uint32_t track,
                        int64_t start, int64_t end) {
    begin(self, 'X', category, name, track);
    write_moment(self, start);
    write_time(self, "dur", end - start);
}

static void write_place(const writer *self, const char *key, const weft__site *site) {
    fprintf(self->out, ",\"args\":{\"%s\":\"", key);
    if (site) {
        write_escaped(self, site->function->name);
        fputs(" (", self->out);
        write_escaped(self, site->file);
        fprintf(self->out, ":%" PRIu32 ")\"", site->line);
    } else {
        fputs("its end\"", self->out);
    }
}

/* The wait that began when the task last ran. `wake` is NULL if it lasts still. */
static void write_wait(const writer *self, const history *task, const weft__trace_event *wake,
                       int64_t end) {
    const weft__trace_event *run = task->last_run ? event_at(self, task->last_run) : NULL;
    if (!run || !run->wait)
        return;
    begin_slice(self, "wait", run->wait, task->track, run->time + run->duration, end);
    write_place(self, "at", run->stop);
    if (wake && task->waker)
        fprintf(self->out, ",\"woken_by\":\"task %" PRIu32 "\"", task->waker_track);
    else if (wake)
        fputs(",\"woken_by\":\"the loop\"", self->out);
    if (wake && wake->result == -ECANCELED)
        fputs(",\"cancelled\":true", self->out);
    fputs("}}", self->out);
}

/* An end of a flow belongs to the slice that encloses its time. */
static void write_flow_end(const writer *self, char phase, const char *name, uint32_t id,
                           const weft__trace_event *run, uint32_t track) {
    begin(self, phase, "flow", name, track);
    write_moment(self, run->time + run->duration / 2);
    fprintf(self->out, ",\"id\":%" PRIu32 "%s}", id, phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static void write_run(writer *self, history *task, uint32_t number) {
    const weft__trace_event *run = event_at(self, number);
    if (task->track == 0) {
        task->track = ++self->tracks;
        begin(self, 'M', "task", "thread_name", task->track);
        fputs(",\"args\":{\"name\":\"", self->out);
        write_escaped(self, run->name);
        fputs("\"}}", self->out);
    }
    begin_slice(self, "run", run->name, task->track, run->time, run->time + run->duration);
    write_place(self, "until", run->stop);
    fputs("}}", self->out);
    if (task->waker) {
        const char *name = run->was_new ? "spawn" : "wake";
        write_flow_end(self, 's', name, number, event_at(self, task->waker), task->waker_track);
        write_flow_end(self, 'f', name, number, run, task->track);
    }
    self->run = number;
    self->run_track = task->track;
    *task = run->stop ? (history){.latest = number, .last_run = number, .track = task->track}
                      : (history){.latest = number};
}

static void write_queued(const writer *self, history *task, uint32_t number) {
    const weft__trace_event *wake = event_at(self, number);
    task->queued = number;
    task->waker = wake->kind == WEFT__QUEUED_BY_TASK ? self->run : 0;
    task->waker_track = self->run_track;
    write_wait(self, task, wake, wake->time);
}

int weft__trace_write(const weft__trace *events, FILE *out) {
    uint64_t count = events->recorded < events->capacity ? events->recorded : events->capacity;
    count = count < INT32_MAX ? count : INT32_MAX;
    writer self = {.out = out,
                   .events = events,
                   .dropped = events->recorded - count,
                   .slots = 2 * (size_t)count + 1,
                   .process = weft__os_process_id()};
    self.table = calloc(self.slots, sizeof *self.table);
    if (!self.table)
        return -ENOMEM;
    int64_t now = weft__os_now();
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"dropped_events\":%" PRIu64 "},"
            "\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":%ld,\"name\":\"process_name\",\"args\":{\"name\":\"tasks\"}}",
            self.dropped, self.process);
    for (uint32_t number = 1; number <= count; number++) {
        if (event_at(&self, number)->kind == WEFT__RAN)
            write_run(&self, history_of(&self, number), number);
        else
            write_queued(&self, history_of(&self, number), number);
    }
    for (size_t i = 0; i < self.slots; i++)
        if (!self.table[i].queued)
            write_wait(&self, &self.table[i], NULL, now);
    fputs("\n]}\n", out);
    free(self.table);
    return 0;
}
