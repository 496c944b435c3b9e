/* flags: -std=gnu89 -w -Wno-return-type */
#include "case.h"

static async implicit_int(a, b, c, d)
register b;
char *c, d;
{
    register i;
    auto total = 0;
    for (i = 0; i < 2; i++)
        total += await later(a + b);
    return total + *c + d + undeclared(await later(1));
}

static async double promoted(x, y)
float x;
short y;
{
    await later(0);
    return x + y;
}

static async without_value() {
    await mark_later('a');
    return;
}

static plain(n) {
    defer mark('b');
    return n;
}

async main() {
    EXPECT(await implicit_int(1, 2, "a", 4), 6 + 'a' + 4 + 2);
    EXPECT(await promoted(0.5, 2) * 2, 5);
    await without_value();
    EXPECT(plain(3), 3);
    EXPECT_TRAIL("ab");
    return done();
}

undeclared(n) long n; { return n + 1; }
