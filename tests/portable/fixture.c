#include "fixture.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 30,
    /* The system hands out the lowest free number, and no test opens this many. */
    DESCRIPTORS = 256
};

typedef async void async_test(void);

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void run_portable_test(void **state) {
    char folder[] = "/tmp/weft-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    int descriptors_before = count_descriptors();

    async_test *test = (async_test *)*state;
    assert_int_equal(weft_run(weft_timeout(WEFT_SEC(PATIENCE_SECONDS), test())), 0);

    assert_int_equal(count_descriptors(), descriptors_before);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(rmdir(folder), 0);
}

async int settle(void) {
    return weft_sleep(WEFT_MS(1));
}
