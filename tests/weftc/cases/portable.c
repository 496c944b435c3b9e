/* ISO C90, with nothing that a later standard dropped. */
#include "case.h"

static async int count(const int limit) {
    int i, total = 0;
    int steps[2] = {1, 2};
    defer mark('d');
    for (i = 0; i < limit; i++)
        total += (int)await later(steps[i % 2]);
    return total;
}

async int main(void) {
    WEFT_GROUP(group);
    weft_spawn(&group, count(1));
    EXPECT(await weft_timeout(WEFT_SEC(60), count(3)), 4);
    EXPECT_TRAIL("dd");
    return done();
}
