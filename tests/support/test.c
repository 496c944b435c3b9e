#include "support/test.h"

typedef void plain_test(void);
typedef async void async_test(void);

static void prepare(void) {
    clear_trace();
    use_virtual_clock();
}

void run_plain_test(void **state) {
    prepare();
    ((plain_test *)*state)();
}

void run_async_test(void **state) {
    prepare();
    assert_int_equal(weft_run(((async_test *)*state)()), 0);
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    /* The low bits of such a generator repeat soon. */
    return (*seed >> 32) % limit;
}
