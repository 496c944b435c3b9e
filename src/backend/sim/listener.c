#include "backend/sim/listener.h"

#include "backend/sim/connection.h"
#include <stdlib.h>

enum {
    /* Linux's default limit. */
    LONGEST_BACKLOG = 4096
};

/* A listening socket, which has a listener for each clone. */
typedef struct service {
    weft__sim_backlog backlog;
    weft_address address;
    weft__list listeners;
} service;

struct weft__sim_listener {
    weft__sim_socket socket;
    service *service;
    weft__node node;
};

static void tell_listeners(weft__sim_backlog *backlog) {
    const weft__list *all = &WEFT__CONTAINER(backlog, service, backlog)->listeners;
    for (weft__node *node = weft__list_first(all); node; node = weft__list_next(all, node))
        weft__sim_notify(&WEFT__CONTAINER(node, weft__sim_listener, node)->socket.source,
                         WEFT__INPUT);
}

static weft__handle new_listener(service *shared) {
    weft__sim_listener *self = weft__sim_alloc(sizeof *self);
    weft__sim_socket_begin(&self->socket, shared->backlog.binding.host, WEFT__LISTENER);
    self->service = shared;
    weft__list_append(&shared->listeners, &self->node);
    return weft__sim_handle_for(&self->socket, WEFT__BYTES_ONLY);
}

static int bind_service(service *self, weft__sim_host *host, const weft_listen_options *options) {
    weft__sim_binding *binding = &self->backlog.binding;
    bool is_unix = weft__address_family(&self->address) == WEFT__UNIX;
    int error = weft__sim_tune(&self->backlog.tuning, host->sim, options->receive_buffer,
                               options->send_buffer, is_unix ? NULL : &options->keep_alive);
    if (error < 0)
        return error;
    if (is_unix) {
        *binding = (weft__sim_binding){.use = WEFT__SIM_UNIX_NAME, .name = &self->address};
        return weft__sim_bind(binding, host);
    }
    *binding = (weft__sim_binding){.use = WEFT__SIM_TCP_LISTENER,
                                   .is_ipv6_only = options->ipv6_only,
                                   .reuses_port = options->reuse_port};
    error = weft__sim_bind_address(binding, host, &self->address);
    weft__sim_endpoint_address(binding->local, &self->address);
    return error;
}

int weft__sim_listen(weft__sim_host *host, weft__handle *out, const weft_address *at,
                     const weft_listen_options *options) {
    service *self = weft__sim_alloc(sizeof *self);
    self->address = *at;
    int error = bind_service(self, host, options);
    if (error < 0) {
        WEFT__SIM_EVENT(host->sim, host, "cannot listen on %s: %s",
                        weft__sim_address_label(at).text, weft_strerror(error));
        free(self);
        return error;
    }
    bool is_limited = options->backlog > 0 && options->backlog < LONGEST_BACKLOG;
    self->backlog.limit = is_limited ? options->backlog : LONGEST_BACKLOG;
    self->backlog.on_arrival = tell_listeners;
    WEFT__SIM_EVENT(host->sim, host, "listens on %s", weft__sim_address_label(&self->address).text);
    *out = new_listener(self);
    return 0;
}

void weft__sim_listener_clone(weft__handle *out, const weft__sim_listener *listener) {
    *out = new_listener(listener->service);
}

static weft__sim_end *take_oldest(weft__sim_backlog *backlog) {
    weft__node *node = weft__list_first(&backlog->waiting);
    if (!node)
        return NULL;
    weft__list_remove(node);
    backlog->count--;
    return WEFT__CONTAINER(node, weft__sim_end, in_backlog);
}

/* As on Linux, a connection that was reset in the queue is accepted, and its first read fails. */
int weft__sim_accept(weft__sim_listener *listener, weft__handle *out) {
    weft__sim_end *end = take_oldest(&listener->service->backlog);
    if (!end)
        return -EAGAIN;
    WEFT__SIM_END_EVENT(end, "%s", "accepts");
    *out = weft__sim_handle_for(&end->socket, WEFT__BYTES_ONLY);
    return 0;
}

bool weft__sim_listener_is_ready(const weft__sim_listener *listener) {
    return listener->service->backlog.count > 0;
}

void weft__sim_listener_address(const weft__sim_listener *listener, weft_address *out) {
    *out = listener->service->address;
}

void weft__sim_listener_cut_off(weft__sim_listener *listener) {
    service *shared = listener->service;
    const weft__sim_host *host = listener->socket.host;
    weft__sim_socket_end(&listener->socket);
    weft__list_remove(&listener->node);
    if (!weft__list_empty(&shared->listeners))
        return;
    if (host->boot)
        WEFT__SIM_EVENT(host->sim, host, "stops listening on %s",
                        weft__sim_address_label(&shared->address).text);
    weft__sim_unbind(&shared->backlog.binding);
    for (weft__sim_end *end; (end = take_oldest(&shared->backlog));)
        weft__sim_end_close(end, true);
    free(shared);
}

void weft__sim_listener_crash(weft__sim_listener *listener) {
    listener->service->backlog.binding.file = 0;
    weft__sim_listener_cut_off(listener);
}
