/* The calls on a handle that need no loop. */
#include "backend/backend.h"

int weft__handle_shutdown(weft__handle *handle) {
    return weft__handle_is_usable(handle) ? handle->system->shutdown(handle) : -ENOTSUP;
}

int weft__handle_set(weft__handle *handle, weft__option option) {
    return weft__handle_is_usable(handle) ? handle->system->set(handle, &option) : -ENOTSUP;
}

bool weft__handle_ask(const weft__handle *handle, weft__question question) {
    /* A closed or unusable handle counts as ready, so that an attempt reports the error. */
    if (!handle->is_open || !weft__handle_is_usable(handle))
        return question <= WEFT__IS_WRITABLE;
    return handle->system->ask(handle, question);
}

int weft__handle_address(const weft__handle *handle, bool of_peer, weft_address *out) {
    *out = (weft_address){{0}};
    if (handle->kind == WEFT__PIPE || !handle->system)
        return -ENOTSOCK;
    return weft__handle_is_usable(handle) ? handle->system->address(handle, of_peer, out)
                                          : -ENOTSUP;
}

int weft__handle_descriptor(const weft__handle *handle) {
    return weft__handle_is_usable(handle) ? handle->system->descriptor((weft__handle *)handle)
                                          : -ENOTSUP;
}

int weft__handle_check_tcp(const weft__handle *handle) {
    weft_address address;
    int result = weft__handle_address(handle, false, &address);
    if (result == 0)
        result = weft_address_port(&address);
    return result < 0 ? result : 0;
}

bool weft__handle_reset_on_close(weft__handle *handle) {
    static const weft__option reset = {.setting = WEFT__RESET_ON_CLOSE, .value = true};
    int error = weft__handle_check_tcp(handle);
    return (error == 0 || (error == -ENOTSUP && handle->kind == WEFT__CONNECTION)) &&
           handle->system->set(handle, &reset) == 0;
}

void weft__handle_close(weft__handle *handle) {
    /* A duplicate of the descriptor would keep the registration alive, so deregister first. */
    weft__handle_release(handle);
    if (handle->is_open)
        handle->system->close(handle);
    handle->fd = -1;
    handle->is_open = false;
    handle->is_closing = true;
}
