/* Plays a scene with the libraries that it is given: `program SCENE LIBRARY...`. */
#include "library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const interface *other;
static weft_group *open_group;
static weft_event event;

static async int own_step(void) {
    return await weft_sleep(1);
}

static async int wait_for_event(void) {
    return await weft_event_wait(&event);
}

static int spawn_and_nest(void) {
    weft_spawn(open_group, own_step());
    weft_event_set(&event);
    return weft_run(own_step());
}

static async int give(int result) {
    await weft_yield();
    return result;
}

static async int work_privately(void) {
    WEFT_GROUP(tasks);
    open_group = &tasks;
    weft_spawn(&tasks, wait_for_event());
    await own_step();
    if (other->work() != 0 || other->call(spawn_and_nest) != 0)
        return 1;
    /* The library's loop runs in the middle of a capture. */
    weft_spawn(&tasks, give(other->work()));
    return await own_step() || await weft_join(&tasks);
}

static async int cross(const char *scene) {
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, wait_for_event());
    defer weft_event_set(&event);
    await weft_yield();
    if (strcmp(scene, "await") == 0)
        return await other->nap();
    if (strcmp(scene, "callback") == 0)
        return other->run(own_step);
    if (strcmp(scene, "spawn") == 0)
        weft_spawn(&tasks, other->nap());
    else
        other->set(&event);
    return 0;
}

static int play(const char *scene) {
    if (strcmp(scene, "private") == 0)
        return other->work() || weft_run(work_privately()) || other->work();
    if (strcmp(scene, "run") == 0)
        return weft_run(other->nap());
    if (strcmp(scene, "lend") == 0)
        return other->run(own_step);
    if (strcmp(scene, "plain") == 0)
        return ((int (*)(void))other->nap)();
    return weft_run(cross(scene));
}

int main(int count, char **words) {
    for (int i = 2; i < count; i++) {
        void *handle = dlopen(words[i], RTLD_NOW | RTLD_GLOBAL);
        if (!handle) {
            puts(dlerror());
            return 2;
        }
        other = dlsym(handle, "library");
        if (play(words[1]) != 0)
            return 1;
        dlclose(handle);
    }
    return weft_run(own_step());
}
