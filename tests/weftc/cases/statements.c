/* flags: -Wno-dangling-else */
#include "case.h"

static async void loops(void) {
    for (int i = 0; i < 10; i++)
        await mark_later('0' + i);
    EXPECT_TRAIL("0123456789");
    int n = 0;
    while (await mark_later('t') && n < 3) {
        if (++n == 2)
            continue;
        mark('b');
    }
    EXPECT_TRAIL("tbttbt");
    do {
        mark('b');
        if (n-- == 3)
            continue;
        mark('c');
    } while (await mark_later('t') && n > 1);
    EXPECT_TRAIL("btbct");
    for (n = await mark_later('i') - 'i'; await mark_later('t'), n < 3; n += await mark_later('s') - 'r') {
        if (n == 0)
            continue;
        if (n == 2)
            break;
        mark('b');
    }
    EXPECT_TRAIL("itstbst");
    for (long i = await later(2), j = await later(0);; j++)
        if (await later(j) == i)
            break;
        else
            for (int k = 0; k < 3; k++) {
                if (k == 1)
                    continue;
                mark('0' + k);
            }
    EXPECT_TRAIL("0202");
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        await mark_later('u');
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++)
        mark('v');
    EXPECT_TRAIL("uuvv");
}

static async void switches(void) {
    for (int i = 0; i < 6; i++) {
        switch (await later(i)) {
        case 0:
            await mark_later('a');
            __attribute__((fallthrough));
        case 1:
            await mark_later('b');
            break;
        case 2 ... 3:
            switch (i) {
            case 2:
                await mark_later('c');
                continue;
            default:
                await mark_later('d');
            }
            break;
        default: {
            int local = 'a' + i;
            await later(0);
            mark(local);
        }
        }
        mark('.');
    }
    EXPECT_TRAIL("ab.b.cd.e.f.");
}

static async void duffs_device(const char *from, int count) {
    int turns = (count + 3) / 4;
    switch (count % 4) {
    case 0:
        do {
            await mark_later(*from++);
            __attribute__((fallthrough));
        case 3:
            await mark_later(*from++);
            __attribute__((fallthrough));
        case 2:
            mark(*from++);
            __attribute__((fallthrough));
        case 1:
            await mark_later(*from++);
        } while (await later(--turns) > 0);
    }
}

static async void gotos(void) {
    int turns = 0;
again:
    await mark_later('a');
    if (++turns < 2)
        goto again;
    goto inside;
    while (await mark_later('t') && turns < 4) {
        mark('b');
    inside:
        await mark_later('i');
        turns++;
    }
    if (await later(1))
    marked:
        await mark_later('m');
    if (turns++ == 4)
        goto marked;
    EXPECT_TRAIL("aaitbitmm");
}

/* The value is set on one pass, and used on the next before its declaration comes again. */
static async void lifetime_is_the_whole_block(void) {
    int pass = 0;
    int *pointer = NULL;
top:
    await later(0);
    if (pass == 1) {
        EXPECT(*pointer, 5);
        goto past;
    }
    int pointed_to = 5, kept = 6;
    pointer = &pointed_to;
    pass = 1;
    goto top;
past:
    EXPECT(kept, 6);
}

static async int classify(int n) {
    if (await later(n) == 0)
        return 10;
    else if (await later(n) == 1)
        return (int)await later(11);
    else if (n == 2)
        if (await later(0))
            return -1;
        else
            return 12;
    return 13;
}

static async void void_return(void) { return (void)await mark_later('r'); }

static async void statement_expressions(void) {
#define LARGER(a, b) ({ __typeof__(a) a_ = (a); __typeof__(b) b_ = (b); a_ > b_ ? a_ : b_; })
    EXPECT(LARGER(await mark_later('a'), await mark_later('b')), 'b');
    EXPECT(LARGER(1, 2) + await later(LARGER(3, 4)), 6);
    __typeof__(LARGER(1, 2L)) wide = 3;
    ({ await mark_later('c'); (void)0; });
    EXPECT(mark(0) && ({ await mark_later('x'); 1; }), 0);
    for (int i = 0; i < 4; i++)
        mark(({ if (await later(i) == 1) continue; if (i == 3) break; '0' + i; }));
    for (int i = 0; i < 2; i++)
        EXPECT(({ __label__ out; int r = 1; if (await later(i)) goto out; r = 2; out: r; }), 2 - i);
    EXPECT_TRAIL("abc02");
    EXPECT(wide, 3);
}

#define TRY(call) ({ long result_ = (call); if (result_ < 0) return (int)result_; result_; })
static async int tries(int a, int b) { return (int)(TRY(a) + TRY(await later(b))); }

async int main(void) {
    await loops();
    await switches();
    for (int count = 1; count <= 9; count++) {
        char wanted[] = "abcdefghi";
        await duffs_device(wanted, count);
        wanted[count] = '\0';
        EXPECT_TRAIL(wanted);
    }
    await gotos();
    await lifetime_is_the_whole_block();
    for (int i = 0; i < 4; i++)
        EXPECT(await classify(i), 10 + i);
    await void_return();
    EXPECT_TRAIL("r");
    await statement_expressions();
    EXPECT(await tries(1, 2), 3);
    EXPECT(await tries(-1, 2), -1);
    EXPECT(await tries(1, -2), -2);
    return done();
}
