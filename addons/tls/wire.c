#include "wire.h"

#include <string.h>
#include <weft/buffered.h>

static int take_input(BIO *bio, char *buffer, size_t size, size_t *count) {
    weft_tls__wire *wire = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *count = 0;
    if (!wire->input) {
        BIO_set_retry_read(bio);
        return 0;
    }
    size_t left = wire->input_size - wire->input_taken;
    *count = size < left ? size : left;
    memcpy(buffer, wire->input + wire->input_taken, *count);
    wire->input_taken += *count;
    if (*count == left) {
        weft_give_back(wire->input);
        wire->input = NULL;
    }
    return 1;
}

static int append_output(BIO *bio, const char *bytes, size_t size, size_t *count) {
    weft_tls__wire *wire = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    wire->append_error = weft_append(wire->below, bytes, size);
    *count = wire->append_error < 0 ? 0 : size;
    return wire->append_error == 0;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

BIO_METHOD *weft_tls__wire_method_new(void) {
    BIO_METHOD *method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "weft_stream");
    if (!method)
        return NULL;
    BIO_meth_set_read_ex(method, take_input);
    BIO_meth_set_write_ex(method, append_output);
    BIO_meth_set_ctrl(method, control);
    return method;
}

async int weft_tls__wire_receive(weft_tls__wire *wire, uint64_t seen) {
    int error = await weft_mutex_lock(&wire->receiving);
    if (error < 0)
        return error;
    defer weft_mutex_unlock(&wire->receiving);
    if (wire->arrivals != seen || wire->input)
        return 1;

    char *bytes;
    ssize_t count = await weft_read_borrowed(wire->below, &bytes);
    if (count <= 0)
        return (int)count;
    wire->input = bytes;
    wire->input_size = (size_t)count;
    wire->input_taken = 0;
    wire->arrivals++;
    return 1;
}

void weft_tls__wire_close(weft_tls__wire *wire, bool expects_input) {
    weft_give_back(wire->input);
    if (expects_input)
        weft_close_gracefully(wire->below);
    else
        weft_close(wire->below);
}
