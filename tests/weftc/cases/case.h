/* What every case shares. A case is a program that checks itself and prints "ok". */
#ifndef CASE_H
#define CASE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

static char trail[512];
static int checks;

static __inline__ void expect(long got, long wanted, const char *what, int line) {
    checks++;
    if (got == wanted)
        return;
    fprintf(stderr, "line %d: %s is %ld, not %ld\n", line, what, got, wanted);
    exit(1);
}

static __inline__ void expect_trail(const char *wanted, int line) {
    checks++;
    if (strcmp(trail, wanted) != 0) {
        fprintf(stderr, "line %d: the trail is \"%s\", not \"%s\"\n", line, trail, wanted);
        exit(1);
    }
    trail[0] = '\0';
}

#define EXPECT(got, wanted) expect((long)(got), (long)(wanted), #got, __LINE__)
#define EXPECT_TRAIL(wanted) expect_trail(wanted, __LINE__)

/* Leaves `c` on the trail, and gives it back. */
static __inline__ int mark(int c) {
    size_t length = strlen(trail);
    trail[length] = (char)c;
    trail[length + 1] = '\0';
    return c;
}

/* Overwrites the stack below the caller, where a local that missed the frame would be. */
static __attribute__((noinline, unused)) void scribble(void) {
    volatile char junk[4096];
    size_t i;
    for (i = 0; i < sizeof junk; i++)
        junk[i] = 0x5a;
}

/* Each of these really suspends before it gives its argument back. */
static __inline__ async long later(long value) {
    await weft_yield();
    scribble();
    return value;
}

static __inline__ async void *later_pointer(void *pointer) {
    await later(0);
    return pointer;
}

static __inline__ async int mark_later(int c) {
    await later(0);
    return mark(c);
}

static __inline__ int done(void) {
    puts(checks > 0 ? "ok" : "nothing was checked");
    return 0;
}

#endif
