#include "backend/inherited.h"

#include "os/thread.h"
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum {
    BUCKETS = 256
};

/* What a handle has asked of its terminal. It is the handle's `object` unless the mode is normal.
 */
typedef struct terminal_claim {
    weft_terminal_mode mode;
    weft__node node;
    uint64_t terminal;
    /* The settings from before the first claim on the terminal. */
    struct termios normal;
} terminal_claim;

/* The claims of all the process's streams by terminal, each bucket's oldest first. A terminal has
 * the mode of its latest claim. The process lock covers them and the settings themselves. */
static weft__list claims[BUCKETS];

int weft__terminal_size(const weft__handle *handle, int *columns, int *rows) {
    struct winsize size;
    if (ioctl(handle->fd, TIOCGWINSZ, &size) < 0)
        return -errno;
    *columns = size.ws_col;
    *rows = size.ws_row;
    return 0;
}

/* Gives a terminal one number, whether `fd` is of its own device, of its master or of /dev/tty. */
static int identify(int fd, uint64_t *terminal) {
#ifdef TIOCGDEV
    unsigned device;
    if (ioctl(fd, TIOCGDEV, &device) == 0) {
        *terminal = device;
        return 0;
    }
#endif
    if (tcgetsid(fd) == getsid(0)) {
        *terminal = UINT64_MAX;
        return 0;
    }
    char slave[64];
    struct stat status;
    if ((ptsname_r(fd, slave, sizeof slave) == 0 ? stat(slave, &status) : fstat(fd, &status)) < 0)
        return -errno;
    *terminal = (uint64_t)status.st_rdev;
    return 0;
}

static const terminal_claim *latest_claim(uint64_t terminal) {
    const weft__list *bucket = &claims[terminal % BUCKETS];
    for (weft__node *node = bucket->ends.previous; node && node != &bucket->ends;
         node = node->previous) {
        const terminal_claim *claim = WEFT__CONTAINER(node, terminal_claim, node);
        if (claim->terminal == terminal)
            return claim;
    }
    return NULL;
}

static int apply(int fd, weft_terminal_mode mode, const struct termios *normal) {
    struct termios settings = *normal;
    if (mode != WEFT_TERMINAL_NORMAL)
        cfmakeraw(&settings);
    if (mode == WEFT_TERMINAL_RAW)
        settings.c_oflag = normal->c_oflag;
    /* Waiting for the output to drain could block the thread for ever. */
    return tcsetattr(fd, TCSANOW, &settings) < 0 ? -errno : 0;
}

static int learn_normal(terminal_claim *claim, int fd) {
    int error = identify(fd, &claim->terminal);
    if (error < 0)
        return error;
    const terminal_claim *other = latest_claim(claim->terminal);
    if (!other)
        return tcgetattr(fd, &claim->normal) < 0 ? -errno : 0;
    claim->normal = other->normal;
    return 0;
}

static int make_claim(terminal_claim *claim, int fd, weft_terminal_mode mode) {
    bool is_new = claim->mode == WEFT_TERMINAL_NORMAL;
    int error = is_new ? learn_normal(claim, fd) : 0;
    if (error == 0)
        error = apply(fd, mode, &claim->normal);
    if (error < 0)
        return error;
    if (!is_new)
        weft__list_remove(&claim->node);
    weft__list_append(&claims[claim->terminal % BUCKETS], &claim->node);
    claim->mode = mode;
    return 0;
}

/* The claim goes even after an error, since its stream may be about to be freed. */
static int drop_claim(terminal_claim *claim, int fd) {
    weft__list_remove(&claim->node);
    claim->mode = WEFT_TERMINAL_NORMAL;
    const terminal_claim *other = latest_claim(claim->terminal);
    return apply(fd, other ? other->mode : WEFT_TERMINAL_NORMAL, &claim->normal);
}

int weft__terminal_set_mode(weft__handle *handle, weft_terminal_mode mode) {
    if (mode == WEFT_TERMINAL_NORMAL && !handle->object)
        return 0;
    terminal_claim *claim = handle->object ? handle->object : calloc(1, sizeof *claim);
    if (!claim)
        return -ENOMEM;
    weft__process_lock_take();
    int error = mode == WEFT_TERMINAL_NORMAL ? drop_claim(claim, handle->fd)
                                             : make_claim(claim, handle->fd, mode);
    weft__process_lock_drop();
    handle->object = claim->mode == WEFT_TERMINAL_NORMAL ? NULL : claim;
    if (!handle->object)
        free(claim);
    return error;
}

/* The fork still holds the lock. */
void weft__terminal_leave_to_parent(weft__handle *handle) {
    terminal_claim *claim = handle->traits & WEFT__IS_TERMINAL ? handle->object : NULL;
    if (!claim)
        return;
    weft__list_remove(&claim->node);
    free(claim);
    handle->object = NULL;
}
