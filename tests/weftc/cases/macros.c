#ifdef __OPTIMIZE__
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2
#endif
#include "case.h"
#include <assert.h>
#include <ctype.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/queue.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <tgmath.h>
#include <uthash.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

struct item {
    int key;
    int cells[4];
    TAILQ_ENTRY(item) link;
    UT_hash_handle hh;
};
TAILQ_HEAD(items, item);

static int inc(int n) { return n; }
#define inc(n) inc((n) + 1)
#define TWICE(e) ((e) + (e))
#define NAMED(x) int x##_value = (int)await later(sizeof #x)

static async void own_macros(void) {
    EXPECT(inc((int)await later(1)), 2);
    EXPECT(TWICE(await mark_later('a')), 2 * 'a');
    NAMED(abc);
#define LOCAL 5
    EXPECT(abc_value + await later(LOCAL), 9);
    assert(await mark_later('b') == 'b');
    EXPECT_TRAIL("aab");
#if defined(__clang__) || __GNUC__ > 4
    long chosen = await later(1);
#else
    char chosen = 0;
#endif
    EXPECT(await later(0) + chosen + (long)sizeof chosen, 1 + sizeof(long));
}

static async void library_macros(void) {
    struct item all[3] = {{.key = 1}, {.key = 2}, {.key = 3}}, *each, *next, *table = NULL;
    struct items list = TAILQ_HEAD_INITIALIZER(list);
    for (int i = 0; i < 3; i++) {
        TAILQ_INSERT_TAIL(&list, &all[i], link);
        HASH_ADD_INT(table, key, &all[i]);
    }
    TAILQ_FOREACH(each, (struct items *)await later_pointer(&list), link)
        await mark_later('0' + each->key);
    int key = 2;
    HASH_FIND_INT(table, await later_pointer(&key), each);
    EXPECT(each == &all[1], 1);
    HASH_ITER(hh, table, each, next) {
        await mark_later('a' + each->key);
        HASH_DEL(table, each);
    }
    EXPECT_TRAIL("123bcd");

    struct sigaction action;
    action.sa_handler = await later(1) ? SIG_IGN : SIG_DFL;
    fd_set set;
    FD_ZERO(&set);
    FD_SET(await later(3), &set);
    EXPECT(action.sa_handler == SIG_IGN && FD_ISSET(3, &set) && isdigit(await later('1')), 1);
    EXPECT(WEXITSTATUS(await later(0x200)) + tolower((int)await later('A')), 2 + 'a');
    EXPECT(offsetof(struct item, cells[await later(1)]), 2 * sizeof(int));
}

static async void compiler_macros(void) {
    atomic_long counter = 1;
    _Atomic(struct item *) shared = NULL;
    long expected = 4;
    atomic_store(&counter, await later(4));
    EXPECT(atomic_compare_exchange_strong(&counter, &expected, await later(6)), 1);
    EXPECT(atomic_load(&counter) + await later(1) + atomic_exchange(&counter, 0), 13);
    EXPECT(atomic_load(&shared) == await later_pointer(NULL), 1);
    float root = sqrt((float)await later(16));
    EXPECT(fabs(-root) + await later(1) + sizeof(sqrt(root)), 5 + sizeof(float));
    EXPECT(isnan(root) || isinf((double)await later(0)), 0);
    EXPECT(__builtin_expect(await later(3), 1) + __builtin_popcountl((unsigned long)await later(7)), 6);
#ifdef __SSE2__
    __m128i lanes = _mm_set_epi32(4, 3, 2, 1);
    await later(0);
    EXPECT(_mm_cvtsi128_si32(_mm_shuffle_epi32(lanes, 3)), 4);
    EXPECT(_mm_cvtsi128_si32(_mm_srli_si128(lanes, 4)), 2);
#endif
    int through_asm = 5, output = 0;
    __asm__ volatile("" : [through_asm] "+r"(through_asm));
    __asm__ volatile("" : "=r"(output) : "0"(6), "r"(&(int){1}));
    await later(0);
    EXPECT(through_asm + output, 11);

    /* A fortified call asks the compiler how large the object is. */
    char room[32];
    char *const awaited = await later_pointer(room);
    EXPECT(snprintf(awaited, sizeof room, "%ld", await later(42)), 2);
}

/* One file may hold both forms, and each awaits the other. */
async long doubled(long n);
WEFT_FRAME(long, doubled) { long n; };
long doubled(long n) { return WEFT_START(doubled, n); }
WEFT_BEGIN(doubled, f)
    WEFT_AWAIT_TO(f->n, later(2 * f->n));
    WEFT_RETURN(f->n);
WEFT_END

async int main(void) {
    await own_macros();
    await library_macros();
    await compiler_macros();
    EXPECT(LOCAL + inc(0) + await doubled(4), 14);
    return done();
}
