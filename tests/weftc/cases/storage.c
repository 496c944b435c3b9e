/* flags: -Wno-uninitialized -Wno-address -Wno-pointer-bool-conversion */
/* Which locals may be copied at a suspension, and which must keep one address. */
#include "case.h"
#include <stdarg.h>
#include <stdint.h>

struct box { int first, list[2]; };

static int *held;
static int *hold(int *pointer) { return held = pointer; }

/* It runs while the owner is suspended. The owner itself would be fooled by a copy that comes back
 * to the same place on the stack. */
static async void change_held(int line) {
    await later(0);
    expect(*held, 2, "*held", line);
    *held = 7;
    await later(0);
}

/* A copy that was saved and restored would lose the write. */
#define STAYS(declaration, taking, place)                                                          \
    {                                                                                              \
        declaration;                                                                               \
        for (int i = 0; i < 3; i++)                                                                \
            place = i;                                                                             \
        taking;                                                                                    \
        await change_held(__LINE__);                                                               \
        EXPECT(place, 7);                                                                          \
    }

typedef union __attribute__((transparent_union)) { int *number; long *other; } either;
static void hold_either(either pointer) { held = pointer.number; }
#ifdef __clang__
static void keeps_by_builtin(int *p) { held = __builtin_addressof(*p); }
#endif

static async void held_addresses_stay(int yes) {
    STAYS(int a[2], held = a, a[0])
    STAYS(int a[2], held = (a), a[0])
    STAYS(int a[2], hold(a + 1), a[1])
    STAYS(int a[2], held = &a[1], a[1])
    STAYS(int a[2], held = &1[a], a[1])
    STAYS(int a[2], held = &(a)[1], a[1])
    STAYS(int a[2], held = &*a, a[0])
    STAYS(int a[2], held = *&a, a[0])
    STAYS(int a[2], held = (int *)(uintptr_t)a, a[0])
    STAYS(int a[2], held = yes ? a : NULL, a[0])
    STAYS(int a[2], held = hold(NULL) ?: a, a[0])
    STAYS(int a[2], held = a ?: NULL, a[0])
    STAYS(int a[2], held = &((void)0, a)[1], a[1])
    STAYS(int a[2], held = ({ a; }), a[0])
    STAYS(int a[2], held = _Generic(yes, int: a), a[0])
    STAYS(int a[2], held = &__builtin_choose_expr(1, a, 0)[1], a[1])
    STAYS(int a[2], held = (struct { int *p; }){.p = a}.p, a[0])
    STAYS(int a[2], held = &a[await later(1)], a[1])
    STAYS(int a[2], held = await later_pointer(a), a[0])
    STAYS(int a[2], int *_Atomic p = a; held = p, a[0])
    STAYS(int a[2], __auto_type p = a; held = p, a[0])
    STAYS(int a[2], hold_either(a), a[0])
    STAYS(int a[2], __atomic_store_n(&held, a, __ATOMIC_RELAXED), a[0])
    STAYS(int a[2], __asm__("" : "=r"(held) : "0"(a)), a[0])
    STAYS(int a[2], { defer held = a; }, a[0])
    STAYS(int a[2], (void)sizeof(char[*hold(a)]), a[0])
    STAYS(int a[2][2], held = a[1], a[1][0])
    STAYS(int a[2][2], held = &a[1][1], a[1][1])
    STAYS(struct box a, held = a.list, a.list[0])
    STAYS(struct box a[2], held = &a->first, a[0].first)
    STAYS(struct box a[2], held = &a[1].first, a[1].first)
    STAYS(struct box a[2], held = a[1].list + 1, a[1].list[1])
#ifdef __clang__
    STAYS(int a, held = __builtin_addressof(a), a)
    STAYS(int a[2], held = __builtin_addressof(*a), a[0])
    STAYS(int a[2], held = __builtin_addressof(a[await later(1)]), a[1])
    STAYS(int a, keeps_by_builtin(&a), a)
#endif
}

/* Each of these keeps what it is given. */
static int *returns(int *p) { return p; }
static void keeps(int p[2]) { held = p; }
static void passes_on(int *p) { keeps(p); }
static void keeps_element(int *p) { held = &p[1]; }
static void keeps_row(int p[2][2]) { held = p[1]; }
static void keeps_member(struct box *p) { held = &(*p).first; }
static void keeps_list(struct box *p) { held = p->list; }
static void keeps_from_list(struct box *p) { held = &p->list[1]; }
static void keeps_second(const int *p, int *q) { held = q + *p - *p; }
static void keeps_bytes(int *p) { memcpy(&held, &p, sizeof p); }
static void keeps_target(int **p) { held = *p; }
static void lends_its_parameter(int *p) { keeps_target(&p); }
static void keeps_by_detour(int *p) { held = *&p; }
static void keeps_in_defer(int *p) { defer held = p; }
static void keeps_in_length(int *p, char (*rows)[*hold(p)]) { (void)rows; }
static void keeps_in_local_length(int *p) { (void)sizeof(char[*hold(&*p)]); }
static void keeps_in_assembly(int *p) { __asm__("" : "=r"(held) : "0"(p)); }
static void keeps_in_recursion(int *p, int n) { if (n) keeps_in_recursion(p, 0); else held = p; }
static void keeps_below(int *p);
static void keeps_variadic(int count, ...) {
    (void)count;
    va_list rest;
    va_start(rest, count);
    held = va_arg(rest, int *);
    va_end(rest);
}

/* These only borrow. */
static int add(int *to, int amount) { return *to += amount; }
static void swap(int p[2]) { int first = p[0]; p[0] = p[1]; p[1] = first; }
static void stir(struct box *p) { add(&p->first, p->list[0]); swap(p->list); }

static async void addresses_that_a_function_keeps_stay(void) {
    STAYS(int a, held = returns(&a), a)
    STAYS(int a[2], keeps(a), a[0])
    STAYS(int a[2], passes_on(a), a[0])
    STAYS(int a[2], keeps_element(a), a[1])
    STAYS(int a[2][2], keeps_row(a), a[1][0])
    STAYS(struct box a, keeps_member(&a), a.first)
    STAYS(struct box a, keeps_list(&a), a.list[0])
    STAYS(struct box a, keeps_from_list(&a), a.list[1])
    STAYS(int a, keeps_second(&a, &a), a)
    STAYS(int a, keeps_bytes(&a), a)
    STAYS(int a, lends_its_parameter(&a), a)
    STAYS(int a, keeps_by_detour(&a), a)
    STAYS(int a, keeps_in_defer(&a), a)
    STAYS(int a, keeps_in_length(&a, NULL), a)
    STAYS(int a, keeps_in_local_length(&a), a)
    STAYS(int a, keeps_in_assembly(&a), a)
    STAYS(int a, keeps_in_recursion(&a, 1), a)
    STAYS(int a, keeps_below(&a), a)
    STAYS(int a, keeps_variadic(1, &a), a)
    STAYS(int a, held = memcpy(&a, &(int){2}, sizeof a), a)
    STAYS(int a, held = ({ memmove(&a, &(int){2}, sizeof a); }), a)
    STAYS(int a, add(hold(&a), 0), a)
    STAYS(int a, add(held = &a, 0), a)
    STAYS(int a[2], void (*swap)(int *) = keeps; swap(a), a[0])
}

static void keeps_below(int *p) { held = p; }

static async void lent_variables_keep_their_values(int parameter) {
    struct box box = {1, {2, 3}};
    static const int start[] = {4, 5};
    int list[2], during = 1, last;
    memcpy(list, start, sizeof list);
    memset(&last, 0, sizeof last);
    defer EXPECT(add(&last, 1), 4);
    for (int i = 0; i < 3; i++) {
        stir(&box);
        swap(list);
        add(&list[1], add(&parameter, 1));
        EXPECT(add(&last, 1) + await later(0), i + 1);
    }
    EXPECT(add(&during, (int)await later(2)) + await later(0), 3);
    EXPECT(box.first * 100 + box.list[0] * 10 + box.list[1], 832);
    EXPECT(list[0] * 100 + list[1] * 10 + during, 7 * 100 + 8 * 10 + 3);
}

static async void indexed_arrays_keep_their_values(void) {
    int list[4] = {1, 2, 3, 4}, grid[2][2] = {{5}, {6}}, unset[3];
    int awaited[] = {(int)await later(7), 8};
    char word[] = "word";
    struct box boxes[2] = {{1, {2, 3}}}, unset_box;
    const struct { const int id; } fixed[] = {{list[0]}, {list[1]}};
    volatile int shaky[2] = {1, 2};
    register int pick = 1;
    defer EXPECT(list[3] + word[0], 14 + 'W');
    await later(0);
    for (int i = 0; i < 3; i++)
        unset[i] = i;
    unset_box.first = 1;
    list[await later(3)] += (int)await later(10);
    grid[pick][await later(1)] = list[0] + (int)await later(1);
    boxes[1].list[pick] = (int)await later(9);
    word[0] = 'W';
    shaky[pick]++;
    {
        long list[2] = {20, 30};
        await later(0);
        EXPECT(list[1] + sizeof list, 30 + 2 * sizeof(long));
    }
    EXPECT(grid[0][0] + grid[1][0] + grid[1][1] + unset[2] + unset_box.first, 16);
    EXPECT(awaited[0] + awaited[1] + boxes[0].list[1] + boxes[1].list[1], 27);
    EXPECT(fixed[1].id + shaky[1] + sizeof word, 10);
    EXPECT(((int[]){4, 5})[await later(1)], 5);
}

static async void tables_of_numbers(int depth) {
    const int table[] = {1, [2] = 3};
    const struct box box = {.list = {4, 5}};
    const int own[] = {depth}, lent[] = {6};
    const int *pointer = lent;
    if (depth > 0)
        await tables_of_numbers(depth - 1);
    await later(0);
    EXPECT(table[2] + box.list[1] + own[0] + *pointer, 14 + depth);
    EXPECT(sizeof table, 3 * sizeof(int));
}

static async void loops_made_of_goto(void) {
    unsigned sums[40] = {0}, round = 0, i;
again:
    i = 0;
next:
    sums[i] += i;
    if (++i < 40)
        goto next;
    int fresh[2] = {0};
    await later(0);
    EXPECT(fresh[1]++, 0);
    if (++round < 3)
        goto again;
    EXPECT(sums[39], 3 * 39);
}

static async void declaration_that_is_jumped_over(void) {
    int round = 0;
again:
    await later(0);
    if (round > 0)
        goto use;
    int list[2] = {1, 2};
use:
    EXPECT(list[1]++, 2 + round);
    if (++round < 3)
        goto again;
}

static async void more_variables_than_an_await_saves(void) {
#define NINE(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7) f(p##8)
#define ALL(f) NINE(f, a) NINE(f, b) NINE(f, c) NINE(f, d) NINE(f, e) NINE(f, g) NINE(f, h) NINE(f, k)
#define DECLARE(name) long name = ++count;
#define DOUBLE(name) name *= 2;
#define ADD(name) + name
    long count = 0;
    ALL(DECLARE)
    for (int i = 0; i < 3; i++) {
        ALL(DOUBLE)
        await later(0);
    }
    EXPECT(ALL(ADD), 8 * 72 * 73 / 2);
}

async int main(void) {
    await held_addresses_stay(1);
    await addresses_that_a_function_keeps_stay();
    await lent_variables_keep_their_values(0);
    await indexed_arrays_keep_their_values();
    await tables_of_numbers(2);
    await loops_made_of_goto();
    await declaration_that_is_jumped_over();
    await more_variables_than_an_await_saves();
    return done();
}
