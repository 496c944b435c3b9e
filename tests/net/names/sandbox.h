/* Namespaces in which a resolver can reach nothing but the test's own servers and files. */
#ifndef WEFT_TESTS_NAMES_SANDBOX_H
#define WEFT_TESTS_NAMES_SANDBOX_H

/* Leaves the process with only a loopback interface and an empty /etc, or ends it with a message.
 * It must come before any other thread. */
void enter_sandbox(void);

/* Gives the file at `path` a new inode, which no resolver can overlook. */
void replace_file(const char *path, const char *text);

#endif
