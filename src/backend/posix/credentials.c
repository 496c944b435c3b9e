#include "backend/credentials.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __linux__
static int ask_kernel(int fd, weft_credentials *out) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return -errno;
    if (peer.uid == (uid_t)-1)
        return -ENOTCONN;
    *out = (weft_credentials){.pid = peer.pid, .uid = peer.uid, .gid = peer.gid};
    return 0;
}
#else
#include <sys/ucred.h>

static int ask_kernel(int fd, weft_credentials *out) {
    struct xucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_LOCAL, LOCAL_PEERCRED, &peer, &size) < 0)
        return -errno;
    *out = (weft_credentials){.uid = peer.cr_uid, .gid = peer.cr_groups[0]};
#ifdef __APPLE__
    /* This fails once the peer has closed, and leaves the number 0. */
    size = sizeof out->pid;
    getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, &out->pid, &size);
#else
    out->pid = peer.cr_pid;
#endif
    return 0;
}
#endif

int weft__peer_credentials(const weft__handle *connection, weft_credentials *out) {
    if (!weft__simulated)
        return ask_kernel(connection->fd, out);
    /* A simulated server that admits only its own user should admit its simulated clients. */
    *out = (weft_credentials){.uid = geteuid(), .gid = getegid()};
    return 0;
}
