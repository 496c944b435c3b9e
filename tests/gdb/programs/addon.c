/* Stands in for an add-on, so that the tests can build it with debug information. */
#define WEFT__ADDON "libweft-sample"
#include <weft.h>

static weft_event never;

static async int wait_for_reply(void) {
    return 1 + await weft_event_wait(&never);
}

static async int call_back(async int (*callback)(void)) {
    return 1 + await callback();
}

async int weft_sample_query(void) {
    return 1 + await weft_timeout(WEFT_SEC(600), wait_for_reply());
}

async int weft_sample_serve(async int (*callback)(void)) {
    return 1 + await call_back(callback);
}

void weft_sample_start(weft_group *tasks) {
    weft_spawn(tasks, wait_for_reply());
}
