/* Prints the release of the headers and that of the library. */
#include <stdio.h>
#include <weft.h>

#define MAJOR WEFT_VERSION_MAJOR
#define MINOR WEFT_VERSION_MINOR
#define PATCH WEFT_VERSION_PATCH

#if !WEFT_VERSION_AT_LEAST(MAJOR, MINOR, PATCH) ||                                                 \
    !WEFT_VERSION_AT_LEAST(MAJOR, MINOR - 1, PATCH + 1) ||                                         \
    !WEFT_VERSION_AT_LEAST(MAJOR - 1, MINOR + 1, PATCH + 1)
#error "an earlier release is taken for a later one"
#endif
#if WEFT_VERSION_AT_LEAST(MAJOR, MINOR, PATCH + 1) ||                                              \
    WEFT_VERSION_AT_LEAST(MAJOR, MINOR + 1, 0) || WEFT_VERSION_AT_LEAST(MAJOR + 1, 0, 0)
#error "a later release is taken for an earlier one"
#endif

int main(void) {
    printf("%s %s\n", WEFT_VERSION, weft_version());
    return 0;
}
