/**
 * @file
 * The release of Weft. The build reads its number from here.
 */
#ifndef WEFT_VERSION_H
#define WEFT_VERSION_H

#include <weft/detail/linkage.h>

/** The release of these headers, as numbers. */
#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 2
#define WEFT_VERSION_PATCH 0

/** The release of these headers as a string literal: "MAJOR.MINOR.PATCH". */
#define WEFT_VERSION WEFT__VERSION(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH)

/** Whether these headers are of the given release or a later one. It works in `#if`. */
#define WEFT_VERSION_AT_LEAST(major, minor, patch)                                                 \
    (WEFT_VERSION_MAJOR != (major)   ? WEFT_VERSION_MAJOR > (major)                                \
     : WEFT_VERSION_MINOR != (minor) ? WEFT_VERSION_MINOR > (minor)                                \
                                     : WEFT_VERSION_PATCH >= (patch))

/**
 * The release of the library that is running, in the form of `WEFT_VERSION`. A shared library may
 * have a later patch number than the headers that the program was built with. The text is not to be
 * changed or freed.
 */
WEFT__API const char *weft_version(void);

/* Every object file refers to a symbol that only libraries of its own minor release define. */
#define WEFT__RELEASE WEFT__RELEASE_OF(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR)
#define WEFT__RELEASE_OF(major, minor) WEFT__RELEASE_NAME(major, minor)
#define WEFT__RELEASE_NAME(major, minor) weft__needs_release_##major##_##minor
WEFT__API void WEFT__RELEASE(void);
#ifndef WEFT__IS_LIBRARY
static void (*const weft__release)(void) __attribute__((__used__)) = WEFT__RELEASE;
#endif

#define WEFT__VERSION(major, minor, patch) WEFT__VERSION_TEXT(major, minor, patch)
#define WEFT__VERSION_TEXT(major, minor, patch) #major "." #minor "." #patch

#endif
