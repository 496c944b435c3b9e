/* keyword_form.c in the macro form. */
#include <stdio.h>
#include <weft.h>

typedef struct box {
    int y[3];
} box;

static weft_event go, go_again;
static volatile int sink;

static __attribute__((noinline)) void all_wait(void) {
    sink = 1;
}

WEFT_FRAME(int, fetch) {
    int key, doubled;
};

static int fetch(int key) {
    return WEFT_START(fetch, key);
}

WEFT_BEGIN(fetch, f)
    f->doubled = f->key * 2;
    WEFT_AWAIT(weft_event_wait(f->key < 1000 ? &go : &go_again)); /* @fetch_waits */
    sink = f->doubled;                                            /* @fetch_goes_on */
    WEFT_RETURN(f->doubled);
WEFT_END

WEFT_FRAME(int, at_once) {
    int key;
};

static int at_once(int key) {
    return WEFT_START(at_once, key);
}

WEFT_BEGIN(at_once, f)
    WEFT_RETURN(f->key); /* @at_once */
WEFT_END

WEFT_FRAME(int, worker) {
    int id;
    box x;
    char name[16];
    int total, got;
};

static int worker(int id) {
    return WEFT_START(worker, id);
}

/* clang-format off */
WEFT_BEGIN(worker, f)
    f->x = (box){{f->id, f->id + 1, f->id + 2}};
    snprintf(f->name, sizeof f->name, "worker %d", f->id);
    f->total = 100;
    WEFT_AWAIT(weft_yield()); /* @yields */
    WEFT_AWAIT_TO(f->got, at_once(1)); f->total += f->got; /* @calls_at_once */
    WEFT_AWAIT_TO(f->got, fetch(f->id)); f->total += f->got; /* @fetches */
    sink = f->total; /* @fetched */
    WEFT_AWAIT_TO(f->got, weft_timeout(WEFT_SEC(3600), fetch(1000))); /* @fetches_in_time */
    printf("%s: %d %d\n", f->name, f->total + f->got, f->x.y[f->id % 3]); /* @prints */
    WEFT_RETURN(0);
WEFT_END
/* clang-format on */

WEFT_FRAME(int, start) {
    int id;
    weft_group workers;
};

WEFT_BEGIN(start, f)
    weft_group_begin(&f->workers);
    for (; f->id < 20; f->id++)
        weft_spawn(&f->workers, worker(f->id));
    WEFT_AWAIT(weft_yield()); /* @spawned */
    WEFT_AWAIT(weft_yield());
    all_wait(); /* @all_wait */
    weft_event_set(&go);
    WEFT_AWAIT(weft_yield());
    weft_event_set(&go_again);
    WEFT_AWAIT(weft_join(&f->workers));
    WEFT_CLEANUP
    WEFT_AWAIT(weft_group_end(&f->workers));
WEFT_END

int main(void) {
    return weft_run(WEFT_START(start, 0));
}
