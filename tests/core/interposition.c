/* A program wraps an async function of a shared library, as a preloaded library would. */
#include "core/interposed.h"
#include "support/test.h"

#include <dlfcn.h>

typedef async int fetcher(int key);

static int calls;

async int fetch(int key) {
    fetcher *original = (fetcher *)dlsym(RTLD_NEXT, "fetch");
    calls++;
    await weft_yield();
    return 1 + await original(key);
}

static void wrapper_is_entered_once_and_the_original_resumes_itself(void **state) {
    (void)state;
    assert_int_equal(weft_run(fetch(4)), 41);
    assert_int_equal(calls, 1);
    assert_int_equal(weft_run(fetch_both(1, 2)), 32);
    assert_int_equal(calls, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrapper_is_entered_once_and_the_original_resumes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
