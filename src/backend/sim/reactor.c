#include "backend/sim/reactor.h"

#include "backend/sim/stack.h"

static weft__sim_source *first_of(const weft__list *list) {
    weft__node *node = weft__list_first(list);
    return node ? WEFT__CONTAINER(node, weft__sim_source, node) : NULL;
}

static void move_to(weft__list *list, weft__sim_source *source) {
    weft__list_remove(&source->node);
    weft__list_append(list, &source->node);
}

static void add_news(weft__sim_source *source, weft__direction direction) {
    weft__sim_reactor *self = (weft__sim_reactor *)source->handle->reactor;
    source->has_news[direction] = true;
    move_to(&self->with_news, source);
    weft__check_thread(self->reactor.loop, "a simulated handle");
}

void weft__sim_notify(weft__sim_source *source, weft__direction direction) {
    weft__handle *handle = source->handle;
    if (!handle)
        return;
    if (handle->submitted[direction] || !weft__list_empty(&handle->watchers[direction]))
        add_news(source, direction);
    else
        handle->blocked[direction] = false;
}

/* News that a report causes waits for the next poll. */
static void take_news(weft__reactor *reactor, int64_t timeout) {
    (void)timeout;
    weft__sim_reactor *self = (weft__sim_reactor *)reactor;
    weft__list batch = {0};
    weft__list_move(&batch, &self->with_news);
    for (weft__sim_source *source; (source = first_of(&batch));) {
        bool has_news[] = {source->has_news[WEFT__INPUT], source->has_news[WEFT__OUTPUT]};
        source->has_news[WEFT__INPUT] = source->has_news[WEFT__OUTPUT] = false;
        move_to(&self->quiet, source);
        for (weft__direction direction = 0; direction < WEFT__DIRECTIONS; direction++)
            if (has_news[direction])
                weft__handle_report(source->handle, direction);
    }
}

void weft__sim_reactor_report_all(weft__sim_reactor *self) {
    weft__list_move(&self->quiet, &self->with_news);
    for (weft__sim_source *source; (source = first_of(&self->quiet));) {
        source->has_news[WEFT__INPUT] = source->has_news[WEFT__OUTPUT] = true;
        move_to(&self->with_news, source);
    }
    take_news(&self->reactor, 0);
}

static int attach(weft__reactor *reactor, weft__handle *handle) {
    if (!handle->is_open)
        return -EBADF;
    if (((const weft__sim_socket *)handle->object)->host != weft__sim_caller())
        return -ENOTSUP;
    weft__sim_source *source = handle->object;
    *source = (weft__sim_source){.handle = handle};
    weft__list_append(&((weft__sim_reactor *)reactor)->quiet, &source->node);
    return 0;
}

static void detach(weft__handle *handle) {
    weft__sim_source *source = handle->object;
    weft__list_remove(&source->node);
    source->handle = NULL;
}

static int watch(weft__handle *handle, weft__direction direction) {
    if (handle->system->ask(handle, (weft__question)direction))
        add_news(handle->object, direction);
    return 0;
}

static void release_all(weft__reactor *reactor) {
    weft__sim_reactor *self = (weft__sim_reactor *)reactor;
    weft__list_move(&self->quiet, &self->with_news);
    for (weft__sim_source *source; (source = first_of(&self->quiet));)
        weft__handle_release(source->handle);
}

/* With no wake-up descriptor, its loop is never shared with a host, nor told of a fork. */
void weft__sim_reactor_install(weft_loop *loop, weft__sim_reactor *self,
                               const weft__system *system) {
    self->backend = (weft__backend){.name = "sim",
                                    .system = system,
                                    .free = release_all,
                                    .poll = take_news,
                                    .attach = attach,
                                    .detach = detach,
                                    .start = weft__op_await_report,
                                    .cancel = weft__op_give_up,
                                    .watch = watch,
                                    .retry = weft__op_attempt_again};
    weft__reactor_install(loop, &self->reactor, &self->backend);
}
