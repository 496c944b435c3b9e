#include "case.h"

struct point {
    int x, y;
    int list[3];
};

static struct point origin = {1, 2, {3, 4, 5}};

static int three(int a, int b, int c) { return a * 10000 + b * 100 + c; }
static async struct point *pointer_later(void) { return await later_pointer(&origin); }
static async struct point point_later(int x) {
    struct point p = {x, x + 1, {7, 8, 9}};
    await later(0);
    return p;
}
static struct point point_now(int x) { return (struct point){x, x, {x, x + 1, x + 2}}; }
static async int *list_later(void) { return (int *)await later_pointer(origin.list); }
static async int sum_later(const int *list) {
    await later(0);
    return list[0] + list[1] + list[2];
}
static async void nothing_later(int c) { await mark_later(c); }

static async int redirect(struct point **pointer, struct point *to) {
    *pointer = await later_pointer(to);
    return 3;
}

static async void operators(void) {
    EXPECT(await later(2) + await later(3) * await later(4), 14);
    EXPECT(-await later(5), -5);
    EXPECT(!await later(0), 1);
    EXPECT(~await(later(0)), -1);
    EXPECT((char)await later(257), 1);
    EXPECT(await later(await later(await later(6)) + 1), 7);
    EXPECT(*await list_later(), 3);
    EXPECT(await pointer_later()->y, 2);
    EXPECT(await point_later(5).y, 6);
    EXPECT(await list_later()[2], 5);
    EXPECT(await point_later(5).list[await later(1)], 8);
    EXPECT(await pointer_later()->x++, 1);
    EXPECT(origin.x, 2);
    EXPECT(await later(1)[origin.list], 4);
    EXPECT("abc"[await later(1)], 'b');
    EXPECT(1.5 * await later(4), 6);
}

static async void left_to_right(void) {
    EXPECT(three(mark('a') - 'a', await mark_later('b') - 'a', mark('c') - 'a'), 102);
    EXPECT_TRAIL("abc");
    three(await mark_later('a'), mark('b'), mark('c'));
    EXPECT_TRAIL("abc");
    (void)(mark(await mark_later('a') + 1) + mark('c'));
    EXPECT_TRAIL("abc");

    int cells[4] = {0};
    int i = 1;
    cells[i++] = (int)await later(9);
    EXPECT(cells[1], 9);
    EXPECT(i, 2);
    cells[mark('1') - '0'] += await mark_later('2');
    EXPECT_TRAIL("12");
    EXPECT(cells[1], 9 + '2');

    struct point a = {0}, b = {0}, *p = &a;
    p->x = await redirect(&p, &b);
    EXPECT(a.x, 3);
    EXPECT(b.x, 0);
    int first, second;
    first = second = (int)await later(8);
    EXPECT(first + second, 16);
}

static long total;
static async void add_one(void) { total += await later(1); }
static async int change_total(void) {
    await later(0);
    total = 1000;
    return 1;
}

static async void shared_variables(void) {
    WEFT_GROUP(adders);
    for (int i = 0; i < 100; i++)
        weft_spawn(&adders, add_one());
    await weft_join(&adders);
    EXPECT(total, 100);
    EXPECT(total + await change_total(), 101);
}

static async void conditions(void) {
    EXPECT(mark(0) && await mark_later('x'), 0);
    EXPECT(mark('a') && await mark_later('b'), 1);
    EXPECT(mark('c') || await mark_later('x'), 1);
    EXPECT(await later(0) || await mark_later('d'), 1);
    EXPECT(await later(0) && mark('x'), 0);
    EXPECT(await later(0) || (await later(1) && !await mark_later('e')) || await later(0), 0);
    EXPECT_TRAIL("abcde");
    EXPECT(mark('a') ? await mark_later('b') : await mark_later('x'), 'b');
    EXPECT(await later(0) ? mark('x') : mark('c'), 'c');
    EXPECT(await later(0) ? await mark_later('x') : await later(1) ? 5 : await later(6), 5);
    EXPECT(await mark_later('d') ?: await mark_later('x'), 'd');
    EXPECT(await later(0) ?: await mark_later('e'), 'e');
    mark('f') ? await nothing_later('g') : await nothing_later('x');
    EXPECT((mark('h'), await mark_later('i'), mark('j')), 'j');
    EXPECT_TRAIL("abcdefghij");

    EXPECT((total ? await later(1) : 0.5) * 0.5 * 4, 2);
    EXPECT(sizeof(total ? await later(1) : 'c'), sizeof(long));
    EXPECT((total ? await pointer_later() : NULL)->y, 2);
    EXPECT((total ? await point_later(3) : origin).y, 4);
    double half = 0.5;
    EXPECT(half && await later(1), 1);
}

static async void unevaluated(void) {
    EXPECT(sizeof await mark_later('x'), sizeof(int));
    __typeof__(await mark_later('x')) same = 3;
    EXPECT(_Generic(await mark_later('x'), int: same, default: 0), 3);
    EXPECT(_Generic(same, long: await mark_later('x'), int: await mark_later('a')), 'a');
    EXPECT(__builtin_choose_expr(0, await mark_later('x'), await mark_later('b')), 'b');
    EXPECT(__builtin_constant_p(await mark_later('x')), 0);
    _Generic(1.0, double: same, default: total) = (int)await later(11);
    EXPECT(same, 11);
    EXPECT_TRAIL("ab");
}

static async void initialisers(void) {
    struct point p = {mark('a'), await mark_later('b'), {mark('c'), await mark_later('d')}};
    EXPECT_TRAIL("abcd");
    EXPECT(p.x + p.y + p.list[0] + p.list[1] + p.list[2], 'a' + 'b' + 'c' + 'd');
    struct point q = {.list[1] = (int)await later(4), .y = (int)await later(2)};
    EXPECT(three(q.x, q.y, q.list[1]), 204);
    long sparse[] = {[3] = await later(1), await later(2)};
    EXPECT(sizeof sparse / sizeof *sparse, 5);
    EXPECT(sparse[0] + sparse[3] + sparse[4], 3);
    struct {
        char name[8];
        long value;
        void *none;
    } named = {"text", await later(7), NULL};
    EXPECT(strcmp(named.name, "text") + named.value, 7);
    long a = await later(1), b = a + await later(2), c = b + 1;
    EXPECT(three((int)a, (int)b, (int)c), 10304);
    long *self = await later_pointer(malloc(sizeof *self));
    free(self);
    long braced = {await later(5)};
    EXPECT(braced, 5);
}

/* These arrays have no name, and must outlive a suspension all the same. */
static async void temporary_objects(void) {
    EXPECT(await sum_later((int[]){1, 2, 3}), 6);
    EXPECT(await sum_later(point_now(1).list), 6);
    EXPECT(await sum_later((await point_later(1)).list), 24);
    EXPECT(((int[]){4, 5, 6})[await later(2)], 6);
    EXPECT(((struct point){.y = (int)await later(3)}).y, 3);
}

async int main(void) {
    await operators();
    await left_to_right();
    await shared_variables();
    await conditions();
    await unevaluated();
    await initialisers();
    await temporary_objects();
    return done();
}
