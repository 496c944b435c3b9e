#include "sandbox.h"

#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

static void require(bool succeeded, const char *step) {
    if (succeeded)
        return;
    perror(step);
    fputs("These tests need user, mount and network namespaces, so that no query can leave the\n"
          "machine. `ctest --label-exclude namespaces` leaves them out.\n",
          stderr);
    _exit(EXIT_FAILURE);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    require(file && fputs(text, file) >= 0 && fclose(file) == 0, path);
}

void replace_file(const char *path, const char *text) {
    write_file("/etc/draft", text);
    require(rename("/etc/draft", path) == 0, path);
}

static void map_to_root(const char *path, unsigned id) {
    char line[32];
    snprintf(line, sizeof line, "0 %u 1", id);
    write_file(path, line);
}

static void enter_namespaces(void) {
    int kinds = CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS;
    if (unshare(kinds) == 0)
        return;
    uid_t user = geteuid();
    gid_t group = getegid();
    require(unshare(kinds | CLONE_NEWUSER) == 0, "unshare");
    write_file("/proc/self/setgroups", "deny");
    map_to_root("/proc/self/uid_map", user);
    map_to_root("/proc/self/gid_map", group);
}

static void raise_loopback(void) {
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    require(ioctl(fd, SIOCSIFFLAGS, &request) == 0, "raising the loopback interface");
    close(fd);
}

void enter_sandbox(void) {
    enter_namespaces();
    require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "making mounts private");
    require(mount("none", "/etc", "tmpfs", 0, NULL) == 0, "hiding /etc");
    /* The C library would hand lookups to nscd, whose socket no network namespace hides. */
    if (access("/var/run", F_OK) == 0)
        require(mount("none", "/var/run", "tmpfs", 0, NULL) == 0, "hiding /var/run");
    raise_loopback();

    /* A domain in the machine's name would become the search list. */
    require(sethostname("sandbox", strlen("sandbox")) == 0, "sethostname");
    static const char *const variables[] = {"HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS",
                                            "RESOLV_HOST_CONF"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        unsetenv(variables[i]);
    replace_file("/etc/nsswitch.conf", "hosts: files dns\n");
    replace_file("/etc/host.conf", "multi on\n");
}
