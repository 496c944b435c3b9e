#include <stdio.h>
#include <weft.h>

async int weft_sample_query(void);
async int weft_sample_serve(async int (*callback)(void));
void weft_sample_start(weft_group *tasks);

static async int query(void) {
    int key = 7;
    return key + await weft_sample_query(); /* @queries */
}

static async int serve(void) {
    return 1 + await weft_sample_serve(query); /* @serves */
}

static async int dump(void) {
    return weft_dump(weft_loop_current(), stdout); /* @dumps */
}

async int main(void) {
    WEFT_GROUP(tasks);
    weft_sample_start(&tasks);
    weft_spawn(&tasks, serve());
    await weft_yield();
    await weft_sample_serve(dump); /* @calls */
    return 0;
}
