#include "case.h"

static int every_route(int route) {
    defer mark('z');
    for (int i = 0; i < 2; i++) {
        defer mark('y');
        {
            defer mark('x');
            if (route == 0)
                continue;
            if (route == 1)
                break;
            if (route == 2)
                goto out;
            if (route == 3)
                return mark('r');
        }
        mark('e');
    }
    mark('l');
out:
    return 0;
}

static async int every_route_waiting(int route) {
    defer await mark_later('z');
    for (int i = 0; i < 2; i++) {
        defer await mark_later('y');
        {
            defer mark('x');
            if (route == 0)
                continue;
            if (await later(route) == 1)
                break;
            if (route == 2)
                goto out;
            if (route == 3)
                return await mark_later('r');
        }
        mark('e');
    }
    mark('l');
out:
    return 0;
}

static int value_comes_first(void) {
    int value = 1;
    defer value = 2;
    return value;
}

struct big { long values[20]; };

static async struct big result_survives_the_defers(void) {
    struct big result = {{[19] = 4}};
    defer {
        result.values[19] = await later(0);
        defer await later(0);
    }
    return result;
}

static async void nested(void) {
    defer {
        defer await mark_later('d');
        for (int i = 0; i < 3; i++) {
            defer await mark_later('c');
            if (i == 1)
                break;
        }
    }
    defer {
        defer mark('b');
    }
    if (mark('0')) {
        defer mark('a');
        mark('1');
    } else {
        mark('x');
    }
    return;
}

static void only_those_reached(int stop) {
    defer mark('a');
    if (stop)
        return;
    defer mark('b');
}

static void jumps_back(void) {
    int turns = 0;
again:;
    defer mark('d');
    mark('0' + turns);
    if (++turns < 3)
        goto again;
}

static void in_switch(int n) {
    while (n < 3)
        switch (n++) {
        case 0: {
            defer mark('a');
            break;
        }
        case 1: {
            defer mark('b');
            continue;
        }
        default:
            defer mark('c');
        }
}

static char letter = 'g';

/* A defer sees the names that were in scope where it is written, and the block's later objects. */
static async void names_and_lifetimes(int n) {
    const char *text = "x";
    defer await mark_later(letter);
    defer mark(*text);
    char letter = 'l', buffer[] = "b";
    text = buffer;
    mark(letter);
    int scratch[n];
    scratch[0] = 's';
    defer mark(scratch[0]);
}

static int with_matrix(int n, int matrix[n][n], ...) {
    defer mark('m');
    return matrix[n - 1][n - 1];
}

static async int in_statement_expression(void) {
    int plain = ({ int v = 1; defer v = mark('a'); v; });
    return plain + ({ int v = 2; defer v = await mark_later('b'); v; });
}

int main(void) {
    static const char *const trails[] = {"xyxylz", "xylz", "xyz", "rxyz", "xeyxeylz"};
    for (int route = 0; route < 5; route++) {
        EXPECT(every_route(route), route == 3 ? 'r' : 0);
        EXPECT_TRAIL(trails[route]);
        EXPECT(weft_run(every_route_waiting(route)), route == 3 ? 'r' : 0);
        EXPECT_TRAIL(trails[route]);
    }
    EXPECT(value_comes_first(), 1);
    async int take_result(void);
    EXPECT(weft_run(take_result()), 4);
    weft_run(nested());
    EXPECT_TRAIL("01abccd");
    only_those_reached(1);
    only_those_reached(0);
    EXPECT_TRAIL("aba");
    jumps_back();
    EXPECT_TRAIL("0d1d2d");
    in_switch(0);
    EXPECT_TRAIL("abc");
    weft_run(names_and_lifetimes(1));
    EXPECT_TRAIL("lsbg");
    EXPECT(with_matrix(2, (int[2][2]){{0}, {0, 4}}), 4);
    EXPECT(weft_run(in_statement_expression()), 3);
    EXPECT_TRAIL("mab");
    defer done();
}

async int take_result(void) { return (int)await result_survives_the_defers().values[19]; }
