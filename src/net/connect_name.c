/* The lookup and each attempt are tasks. They note what happened, and the caller's task decides
 * what starts next. */
#include "net/connect_name.h"

#include "core/wait.h"
#include "net/lookup.h"
#include <weft/group.h>
#include <weft/macros.h>
#include <weft/select.h>
#include <weft/time.h>

#define RESOLUTION_DELAY WEFT_MS(50)
#define ATTEMPT_DELAY WEFT_MS(250)

enum {
    MOST_IN_A_FAMILY = 16
};

typedef struct family {
    weft_address addresses[MOST_IN_A_FAMILY];
    unsigned count;
    unsigned tried;
} family;

typedef struct race {
    const weft_connect_options *options;
    weft__lookup lookup;
    family ipv4;
    family ipv6;
    /* The family to try next, if it has an address left. NULL until one is found. */
    family *next_family;
    /* When the next attempt may start. */
    int64_t next_start;
    unsigned attempts_running;
    bool lookup_ended;
    int error;
    weft_stream *winner;
    weft_event changed;
    weft_group tasks;
} race;

static bool has_started(const race *self) {
    return self->ipv4.tried + self->ipv6.tried > 0;
}

static void add_address(weft__lookup *lookup, const weft_address *address) {
    race *self = WEFT__CONTAINER(lookup, race, lookup);
    family *kind = weft__address_family(address) == WEFT__IPV4 ? &self->ipv4 : &self->ipv6;
    if (!self->next_family) {
        self->next_family = lookup->is_split ? &self->ipv6 : kind;
        self->next_start = weft_now() + RESOLUTION_DELAY;
    }
    if (kind->count < MOST_IN_A_FAMILY)
        kind->addresses[kind->count++] = *address;
    weft_event_set(&self->changed);
}

WEFT_FRAME(void, look_up) {
    race *race;
    const char *text;
};

static void look_up(race *self, const char *text) {
    WEFT_START(look_up, self, text);
}

WEFT_BEGIN(look_up, f)
    int error;
    WEFT_AWAIT_TO(error, weft__lookup_run(&f->race->lookup, f->text));
    if (error < 0)
        f->race->error = error;
    f->race->lookup_ended = true;
    weft_event_set(&f->race->changed);
WEFT_END

/* An error that only says that this machine cannot use a family would hide the real one. So would
 * one address's refusal, if a shortage kept another from being tried. */
static int weight_of(int error) {
    switch (error) {
    case 0:
        return 0;
    case -EAFNOSUPPORT:
        return 1;
    case -ENETUNREACH:
    case -EADDRNOTAVAIL:
        return 2;
    case -EMFILE:
    case -ENFILE:
    case -ENOMEM:
    case -ENOBUFS:
        return 4;
    default:
        return 3;
    }
}

static void end_attempt(race *self, weft_stream *stream, int error) {
    self->attempts_running--;
    if (error < 0) {
        if (weight_of(error) > weight_of(self->error))
            self->error = error;
        self->next_start = weft_now();
    } else if (self->winner) {
        weft_close(stream);
    } else {
        self->winner = stream;
    }
    weft_event_set(&self->changed);
}

WEFT_FRAME(void, attempt) {
    race *race;
    const weft_address *address;
    weft_stream *stream;
};

static void attempt(race *self, const weft_address *address) {
    WEFT_START(attempt, self, address);
}

WEFT_BEGIN(attempt, f)
    int error;
    WEFT_AWAIT_TO(error, weft_connect_address(&f->stream, f->address, f->race->options));
    end_attempt(f->race, f->stream, error);
WEFT_END

static bool has_untried(const family *kind) {
    return kind->tried < kind->count;
}

static family *other_than(race *self, const family *kind) {
    return kind == &self->ipv4 ? &self->ipv6 : &self->ipv4;
}

static void start_attempt(race *self) {
    family *kind =
        has_untried(self->next_family) ? self->next_family : other_than(self, self->next_family);
    const weft_address *address = &kind->addresses[kind->tried++];
    self->next_family = other_than(self, kind);
    self->next_start = weft_now() + ATTEMPT_DELAY;
    self->attempts_running++;
    weft_spawn(&self->tasks, attempt(self, address));
}

/* How long it is until the next attempt, or WEFT_FOREVER if no address is left. */
static int64_t time_to_start(const race *self) {
    if (!has_untried(&self->ipv4) && !has_untried(&self->ipv6))
        return WEFT_FOREVER;
    /* The first attempt waits only for an answer about IPv6. */
    if (!has_started(self) && (self->ipv6.count > 0 || self->lookup_ended))
        return 0;
    return self->next_start - weft_now();
}

WEFT_FRAME(int, weft__connect_name) {
    weft_stream **out;
    const char *text;
    race race;
    weft_arm arms[2];
};

int weft__connect_name(weft_stream **out, const char *text, const weft_connect_options *options) {
    return WEFT_START(weft__connect_name, out, text,
                      {.options = options,
                       .lookup = {.options = options ? options->resolve : NULL,
                                  .found = add_address,
                                  .may_split = true}});
}

WEFT_BEGIN(weft__connect_name, f)
    weft_group_begin(&f->race.tasks);
    weft_spawn(&f->race.tasks, look_up(&f->race, f->text));
    while (!f->race.winner) {
        int64_t delay = time_to_start(&f->race);
        if (delay <= 0) {
            start_attempt(&f->race);
            continue;
        }
        if (delay == WEFT_FOREVER && f->race.lookup_ended && f->race.attempts_running == 0)
            WEFT_RETURN(weft__cancelled() ? -ECANCELED : f->race.error);
        weft_event_clear(&f->race.changed);
        f->arms[0] = weft_on_event(&f->race.changed);
        f->arms[1] = weft_on_deadline(delay);
        int error;
        WEFT_AWAIT_TO(error, weft_select(NULL, f->arms, 2));
        if (error < 0)
            WEFT_RETURN(error);
    }
    WEFT_CLEANUP
    WEFT_AWAIT(weft_group_end(&f->race.tasks));
    /* An attempt may have succeeded in spite of a cancel. */
    if (f->race.winner) {
        *f->out = f->race.winner;
        WEFT_RETURN(0);
    }
WEFT_END
