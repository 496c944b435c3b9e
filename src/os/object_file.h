/* What differs between the formats of object files. */
#ifndef WEFT_OS_OBJECT_FILE_H
#define WEFT_OS_OBJECT_FILE_H

/* Keeps data that nothing refers to. gcc may know `retain` and yet warn that the linker does not.
 */
#if defined(__linux__) && __has_attribute(retain)
#pragma GCC diagnostic ignored "-Wattributes"
#define WEFT__KEPT __attribute__((used, retain))
#else
#define WEFT__KEPT __attribute__((used))
#endif

#ifdef __ELF__
#define WEFT__NAME_GDB_SCRIPT(path)                                                                \
    __asm__(".pushsection .debug_gdb_scripts, \"MS\", %progbits, 1\n"                              \
            ".byte 1\n"                                                                            \
            ".asciz \"" path "\"\n"                                                                \
            ".popsection")
#else
#define WEFT__NAME_GDB_SCRIPT(path) struct weft__no_gdb_script
#endif

#endif
