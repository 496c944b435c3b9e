/**
 * @file
 * The release of Weft. The build reads its number from here.
 */
#ifndef WEFT_VERSION_H
#define WEFT_VERSION_H

#include <weft/convention.h>

/** The release of these headers, as numbers. */
#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 1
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
 * be newer than the headers that the program was built with. The text is not to be changed or
 * freed.
 */
WEFT__API const char *weft_version(void);

#define WEFT__VERSION(major, minor, patch) WEFT__VERSION_TEXT(major, minor, patch)
#define WEFT__VERSION_TEXT(major, minor, patch) #major "." #minor "." #patch

#endif
