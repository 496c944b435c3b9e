/*
 * The same loops in an async function and in a plain one. Their state lives across an await, and
 * they store bytes, which for all the compiler knows could land in a frame. SIZE picks the state:
 * 1, four scalars; 2, an array; 3, twenty scalars; 4, a struct of 128 bytes; 5, scalars beside a
 * buffer that lives in the frame; 6, a struct that is lent to a static function; 7, a struct that
 * is filled by memcpy; 8, a struct of 1 KiB, which lives in the frame.
 */
#include "tasks.h"
#include <string.h>

enum {
    BLOCK = 4096
};

/* A loop must not know where its bytes go. */
static unsigned char output[BLOCK];
static unsigned char *volatile destination = output;

#define MIX(a, b, c, d)                                                                            \
    ((a) += (b), (d) ^= (a), (d) = (d) << 16 | (d) >> 16, (c) += (d), (b) ^= (c),                  \
     (b) = (b) << 12 | (b) >> 20)

#define FOR_EACH_BYTE(pause, value)                                                                \
    unsigned char *bytes = destination;                                                            \
    for (; blocks > 0; blocks--) {                                                                 \
        for (int i = 0; i < BLOCK; i++)                                                            \
            bytes[i] = (unsigned char)(value);                                                     \
        pause;                                                                                     \
    }

#define FEW_SCALARS(pause)                                                                         \
    uint32_t a = 1, b = 2, c = 3, d = 4;                                                           \
    FOR_EACH_BYTE(pause, MIX(a, b, c, d))                                                          \
    return a ^ b ^ c ^ d

#define ARRAY(pause)                                                                               \
    uint32_t state[4] = {1, 2, 3, 4};                                                              \
    FOR_EACH_BYTE(pause, MIX(state[0], state[1], state[2], state[3]))                              \
    return state[0] ^ state[1] ^ state[2] ^ state[3]

/* The four that the inner loop needs come last, where a frame has least room for them. */
#define MANY_SCALARS(pause)                                                                        \
    uint32_t e = 5, f = 6, g = 7, h = 8, j = 9, k = 10, l = 11, m = 12;                            \
    uint32_t n = 13, o = 14, p = 15, q = 16, r = 17, s = 18, t = 19, u = 20;                       \
    uint32_t a = 1, b = 2, c = 3, d = 4;                                                           \
    FOR_EACH_BYTE((MIX(e, f, g, h), MIX(j, k, l, m), MIX(n, o, p, q), MIX(r, s, t, u), pause),     \
                  MIX(a, b, c, d))                                                                 \
    return a ^ b ^ c ^ d ^ e ^ j ^ n ^ r

#define STRUCT(words, pause)                                                                       \
    struct {                                                                                       \
        uint32_t a, b, c, d, rest[(words)-4];                                                      \
    } s = {1, 2, 3, 4, {0}};                                                                       \
    FOR_EACH_BYTE((s.rest[blocks % ((words)-4)] += s.a, pause), MIX(s.a, s.b, s.c, s.d))           \
    return s.a ^ s.b ^ s.c ^ s.d ^ s.rest[s.a % ((words)-4)]

#define BUFFER(pause)                                                                              \
    unsigned char buffer[BLOCK] = {0};                                                             \
    uint32_t a = 1, b = 2, c = 3, d = 4;                                                           \
    FOR_EACH_BYTE((memcpy(bytes, buffer, BLOCK), pause), buffer[i] ^= MIX(a, b, c, d))             \
    return a ^ b ^ c ^ d ^ bytes[a % BLOCK]

typedef struct mixer {
    uint32_t a, b, c, d;
} mixer;

static inline uint32_t mix(mixer *m) {
    return MIX(m->a, m->b, m->c, m->d);
}

#define LENT(pause)                                                                                \
    mixer m = {1, 2, 3, 4};                                                                        \
    FOR_EACH_BYTE(pause, mix(&m))                                                                  \
    return m.a ^ m.b ^ m.c ^ m.d

static const mixer seed = {1, 2, 3, 4};

#define COPIED(pause)                                                                              \
    mixer m;                                                                                       \
    memcpy(&m, &seed, sizeof m);                                                                   \
    FOR_EACH_BYTE(pause, MIX(m.a, m.b, m.c, m.d))                                                  \
    return m.a ^ m.b ^ m.c ^ m.d

static async uint32_t async_few(uint64_t blocks) {
    FEW_SCALARS(await weft_yield());
}

static async uint32_t async_array(uint64_t blocks) {
    ARRAY(await weft_yield());
}

static async uint32_t async_many(uint64_t blocks) {
    MANY_SCALARS(await weft_yield());
}

static async uint32_t async_struct(uint64_t blocks) {
    STRUCT(32, await weft_yield());
}

static async uint32_t async_buffer(uint64_t blocks) {
    BUFFER(await weft_yield());
}

static async uint32_t async_lent(uint64_t blocks) {
    LENT(await weft_yield());
}

static async uint32_t async_copied(uint64_t blocks) {
    COPIED(await weft_yield());
}

static async uint32_t async_large(uint64_t blocks) {
    STRUCT(256, await weft_yield());
}

static uint32_t plain_few(uint64_t blocks) {
    FEW_SCALARS(weft_cancelled());
}

static uint32_t plain_array(uint64_t blocks) {
    ARRAY(weft_cancelled());
}

static uint32_t plain_many(uint64_t blocks) {
    MANY_SCALARS(weft_cancelled());
}

static uint32_t plain_struct(uint64_t blocks) {
    STRUCT(32, weft_cancelled());
}

static uint32_t plain_buffer(uint64_t blocks) {
    BUFFER(weft_cancelled());
}

static uint32_t plain_lent(uint64_t blocks) {
    LENT(weft_cancelled());
}

static uint32_t plain_copied(uint64_t blocks) {
    COPIED(weft_cancelled());
}

static uint32_t plain_large(uint64_t blocks) {
    STRUCT(256, weft_cancelled());
}

typedef struct loops {
    async uint32_t (*in_async)(uint64_t blocks);
    uint32_t (*in_plain)(uint64_t blocks);
} loops;

static async double time_loop(const job *job, bool is_async) {
    static const loops all[] = {{async_few, plain_few},       {async_array, plain_array},
                                {async_many, plain_many},     {async_struct, plain_struct},
                                {async_buffer, plain_buffer}, {async_lent, plain_lent},
                                {async_copied, plain_copied}, {async_large, plain_large}};
    bench_check(job->size <= sizeof all / sizeof *all, "SIZE must be from 1 to 8");
    const loops *pair = &all[job->size - 1];
    uint64_t blocks = job->count / BLOCK + 1;
    int64_t start = bench_now();
    uint32_t result = is_async ? await pair->in_async(blocks) : pair->in_plain(blocks);
    double figure = time_each(start, blocks * BLOCK);
    uint32_t expected = is_async ? pair->in_plain(blocks) : await pair->in_async(blocks);
    bench_check(result == expected, "the two loops disagree");
    return figure;
}

async double time_async_compute(const job *job) {
    return await time_loop(job, true);
}

async double time_plain_compute(const job *job) {
    return await time_loop(job, false);
}
