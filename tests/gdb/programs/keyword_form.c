/* Twenty tasks run one function. macro_form.c does the same, with the same marks on its lines. */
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

static async int fetch(int key) {
    int doubled = key * 2;
    await weft_event_wait(key < 1000 ? &go : &go_again); /* @fetch_waits */
    sink = doubled;                                      /* @fetch_goes_on */
    return doubled;
}

static async int at_once(int key) {
    return key; /* @at_once */
}

static async int worker(int id) {
    box x = {{id, id + 1, id + 2}};
    char name[16];
    snprintf(name, sizeof name, "worker %d", id);
    int total = 100;
    await weft_yield();                                       /* @yields */
    total += await at_once(1);                                /* @calls_at_once */
    total += await fetch(id);                                 /* @fetches */
    sink = total;                                             /* @fetched */
    total += await weft_timeout(WEFT_SEC(3600), fetch(1000)); /* @fetches_in_time */
    printf("%s: %d %d\n", name, total, x.y[id % 3]);          /* @prints */
    return 0;
}

async int main(void) {
    WEFT_GROUP(workers);
    for (int id = 0; id < 20; id++)
        weft_spawn(&workers, worker(id));
    await weft_yield(); /* @spawned */
    await weft_yield();
    all_wait(); /* @all_wait */
    weft_event_set(&go);
    await weft_yield();
    weft_event_set(&go_again);
    return await weft_join(&workers);
}
