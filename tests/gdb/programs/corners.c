/* Its argument picks the scene. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum {
    ANSWER = 42
};

static int level = 7;
static weft_event never, released;

static void look(int level) {
    (void)level; /* @look */
}

static async void hide(int depth, const int *borrowed) {
    static int calls;
    const int limit = 5;
    int kept = depth + *borrowed;
    int *address = &depth;
    calls++;
    {
        int first = 1;
        address = &first;
        await weft_yield();
    }
    {
        char kept[4] = "in";
        int depth = 30;
        address = NULL;
        (void)strlen(kept);
        for (int depth = 300; depth < 300 + limit - 4; depth++) {
            await weft_yield(); /* @hidden */
            look(0);            /* @hidden_goes_on */
        }
        look(depth);
    }
    int later = kept;
    look(later + (address != NULL)); /* @unhidden */
}

static async int descend(int depth) {
    int result = 0;
    if (depth > 0)
        result = await descend(depth - 1); /* @descends */
    else
        await weft_yield();
    return result + depth; /* @ascends */
}

static async void clean_up(void) {
    int step = 1;
    defer {
        await weft_event_wait(&released); /* @defers */
        look(step);                       /* @deferred */
    }
    int too_late = 2;
    look(too_late);
}

static async int idle(void) {
    return await weft_event_wait(&never); /* @idles */
}

static async int supervise(void) {
    WEFT_DEADLINE(limit, WEFT_SEC(3600));
    WEFT_GROUP(inner);
    weft_spawn(&inner, idle());
    return await weft_join(&inner);
}

static async int on_thread(size_t index, void *unused) {
    (void)unused;
    await weft_yield();      /* @thread_yields */
    look((int)index + 1000); /* @thread_goes_on */
    return 0;
}

static async int attend(void) {
    return (int)await weft_race(NULL, idle(), weft_sleep(WEFT_SEC(3600)));
}

static async int work(int n) {
    int first = n + 1;      /* @works */
    int second = first * 2; /* @doubles */
    await weft_yield();     /* @work_yields */
    second += first;        /* @adds */
    return second;          /* @worked */
}

static async void count_up(void) {
    for (long i = 75; i < 80; i++) {
        look((int)i);        /* @counts */
        await weft_emit(&i); /* @emits */
    }
}

static async void consume(weft_generator *numbers) {
    long item;
    while (await weft_generator_next(numbers, &item) == 0) /* @consumes */
        look(-(int)item);                                  /* @consumed */
}

static async void branch(int depth, weft_generator *numbers) {
    WEFT_GROUP(children);
    if (depth > 0)
        await weft_spawn_now(&children, branch(depth - 1, numbers)); /* @branches */
    else
        await consume(numbers); /* @leaf */
    await weft_join(&children);
}

static async int play(const char *scene) {
    int borrowed = 10;
    WEFT_GROUP(tasks);
    weft_group *owned = weft_group_new();
    defer await weft_group_free(owned);
    if (strcmp(scene, "threads") == 0)
        return await weft_run_threads(2, on_thread, NULL, NULL);
    if (strcmp(scene, "work") == 0) {
        await work(2);
        weft_spawn(&tasks, work(3));
        weft_spawn(&tasks, work(4));
    }
    if (strcmp(scene, "nest") == 0) {
        WEFT_GENERATOR(numbers, long, count_up());
        long first;
        /* A generator starts from the loop, and runs nested only after that. */
        await weft_generator_next(numbers, &first);
        await weft_spawn_now(&tasks, branch(1, numbers)); /* @nests */
        return await weft_join(&tasks);
    }
    if (strcmp(scene, "hide") == 0)
        weft_spawn(&tasks, hide(3, &borrowed));
    if (strcmp(scene, "descend") == 0)
        weft_spawn(&tasks, descend(3));
    if (strcmp(scene, "defer") == 0)
        weft_spawn(&tasks, clean_up());
    for (int i = 0; i < 5 && strcmp(scene, "crowd") == 0; i++)
        weft_spawn(&tasks, attend());
    if (strcmp(scene, "tree") == 0) {
        weft_spawn(&tasks, supervise());
        weft_spawn(owned, idle());
    }
    await weft_yield();
    await weft_yield();
    look(ANSWER + level); /* @played */
    if (strcmp(scene, "defer") == 0) {
        level++;
        raise(SIGURG);
        weft_event_set(&released);
    }
    if (strcmp(scene, "tree") == 0)
        weft_group_cancel(&tasks);
    return await weft_join(&tasks); /* @joins */
}

int main(int count, char **arguments) {
    weft_loop *loop = weft_loop_new(NULL);
    if (count != 2 || !loop)
        return EXIT_FAILURE;
    weft_loop_spawn(loop, play(arguments[1]));
    int error = weft_loop_run(loop); /* @runs */
    weft_loop_free(loop);
    return error < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
