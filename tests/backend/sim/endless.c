/* The default limit of a run. Its million turns would take seconds under a sanitiser. */
#include "support/test.h"

static async void beat(void) {
    while (await weft_sleep(WEFT_SEC(1)) == 0)
        continue;
}

static void endless_run_fails_by_default_and_a_long_one_does_not(void **state) {
    (void)state;
    FILE *reports = tmpfile();
    weft_sim *own = weft_sim_new(&(weft_sim_options){.report = reports});
    weft_sim_spawn(own, "a", weft_sleep(WEFT_SEC(400 * 24 * 60 * 60)));
    assert_int_equal(weft_sim_run(own), 0);
    weft_sim_spawn(own, "a", beat());
    assert_int_equal(weft_sim_run(own), -ETIMEDOUT);
    weft_sim_free(own);
    fclose(reports);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_run_fails_by_default_and_a_long_one_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
