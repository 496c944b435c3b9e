#include <weft/error.h>

static const struct {
    int number;
    const char *text;
} errors[] = {
    {0, "Success"},
    {EPERM, "Operation not permitted"},
    {EAGAIN, "Resource temporarily unavailable"},
    {ENOMEM, "Cannot allocate memory"},
    {EBUSY, "Device or resource busy"},
    {EINVAL, "Invalid argument"},
    {EPIPE, "Broken pipe"},
    {EDEADLK, "Resource deadlock avoided"},
    {ETIMEDOUT, "Timed out"},
    {ENOTSUP, "Operation not supported"},
    {EOVERFLOW, "Value too large"},
    {ECANCELED, "Operation canceled"},
};

const char *weft_strerror(int error) {
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        if (error == errors[i].number || error == -errors[i].number)
            return errors[i].text;
    }
    return "Unknown error";
}
