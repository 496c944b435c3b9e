/* Makes the mistake with a frame that its argument names, or else none. */
#include <stdio.h>
#include <string.h>
#include <weft.h>

static int *volatile kept;

/* NOLINTBEGIN(clang-analyzer-core.*): the mistakes are the point. */
static __attribute__((noinline)) void keep(int *local) {
    kept = local;
}

static async int lend(bool suspends) {
    int local = 1;
    keep(&local);
    if (suspends)
        await weft_yield();
    return *kept;
}

WEFT_FRAME(int, lend_by_macros) {
    int local;
};

static async int lend_by_macros(void) {
    return WEFT_START(lend_by_macros, 1);
}

WEFT_BEGIN(lend_by_macros, f)
    keep(&f->local);
    WEFT_RETURN(*kept);
WEFT_END

typedef struct padded {
    char tag;
    short value;
} padded;

/* Its frame is copied from the stack while `late` and the padding have no value. */
static async padded fill_late(int rounds) {
    padded late;
    for (int round = 0; round < rounds; round++) {
        await weft_yield();
        late.tag = 'x';
        late.value = (short)round;
    }
    return late;
}

static async int read_unset(void) {
    int local;
    keep(&local);
    await weft_yield();
    return *kept;
}

static async void use_frames_rightly(int rounds) {
    padded spawned;
    WEFT_GROUP(tasks);
    weft_spawn_into(&tasks, &spawned, fill_late(rounds));
    padded awaited = await fill_late(rounds);
    await weft_join(&tasks);
    printf("%c%d %c%d\n", spawned.tag, spawned.value, awaited.tag, awaited.value);
}

static async int run_child(void) {
    weft_process_result *result;
    int error = await weft_process_run(&result, (const char *const[]){"true", NULL}, NULL);
    if (error == 0)
        weft_process_result_free(result);
    return error;
}

async int main(int count, char **words) {
    const char *mistake = count > 1 ? words[1] : "";
    await use_frames_rightly(count + 1);
    if (count == 1 && await run_child() < 0)
        return 1;
    if (strcmp(mistake, "unset") == 0) {
        await lend(true);
        printf("%d\n", await read_unset());
        return 0;
    }
    if (strcmp(mistake, "spawned") == 0) {
        WEFT_GROUP(tasks);
        weft_spawn(&tasks, lend(true));
        await weft_join(&tasks);
    } else if (strcmp(mistake, "macros") == 0) {
        await lend_by_macros();
    } else {
        await lend(strcmp(mistake, "suspended") == 0);
    }
    if (count > 1)
        printf("%d\n", *kept);
    return 0;
}
/* NOLINTEND(clang-analyzer-core.*) */
