#include "io/socket_file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct weft__socket_file {
    atomic_uint users;
    dev_t device;
    ino_t inode;
    weft__address address;
};

int weft__socket_bind(weft__socket_file **out, int fd, const weft__address *address) {
    const char *path = address->local.sun_path;
    *out = NULL;
    if (address->any.sa_family != AF_UNIX || *path == '\0')
        return weft__address_bind(fd, address);
    weft__socket_file *self = malloc(sizeof *self);
    int error = self ? weft__address_bind(fd, address) : -ENOMEM;
    struct stat status;
    if (error == 0 && lstat(path, &status) < 0) {
        error = -errno;
        unlink(path);
    }
    if (error != 0) {
        free(self);
        return error;
    }
    *self =
        (weft__socket_file){.device = status.st_dev, .inode = status.st_ino, .address = *address};
    atomic_init(&self->users, 1);
    *out = self;
    return 0;
}

weft__socket_file *weft__socket_file_retain(weft__socket_file *file) {
    if (file)
        atomic_fetch_add(&file->users, 1);
    return file;
}

void weft__socket_file_release(weft__socket_file *file) {
    if (!file || atomic_fetch_sub(&file->users, 1) > 1)
        return;
    /* By now the path may be a successor's socket, or lead elsewhere from another folder. */
    const char *path = file->address.local.sun_path;
    struct stat status;
    if (lstat(path, &status) == 0 && status.st_dev == file->device && status.st_ino == file->inode)
        unlink(path);
    free(file);
}
