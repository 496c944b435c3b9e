#include "driver/driver.h"
#include "driver/process.h"

#include <clang-c/Index.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STATUS_USAGE = 2
};

static const char usage[] =
    "Usage: weftc [OPTION]... COMPILER [ARGUMENT]...\n"
    "Compiles C that uses async, await and defer, by way of COMPILER.\n"
    "It is a launcher, like ccache: CC=\"weftc gcc\".\n"
    "\n"
    "  --emit             print the generated C instead of compiling it;\n"
    "                     add -P to the compiler's arguments to leave line markers out\n"
    "  --frame-sizes      report the size of each async function's frame\n"
    "  --max-frame=BYTES  make a larger frame an error\n"
    "  --help             print this text\n"
    "  --version          print the versions of weftc and libclang\n";

static _Noreturn void refuse(const char *problem) {
    fprintf(stderr, "weftc: error: %s\nTry 'weftc --help'.\n", problem);
    exit(STATUS_USAGE);
}

static unsigned long long read_size(const char *digits) {
    char *end;
    errno = 0;
    unsigned long long size = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || errno != 0 || size == 0)
        refuse(format("--max-frame needs a positive number of bytes, not '%s'", digits));
    return size;
}

static void read_option(const char *option, driver_options *options) {
    if (equal(option, "--emit")) {
        options->emit = true;
    } else if (equal(option, "--frame-sizes")) {
        options->frame_sizes = true;
    } else if (starts_with(option, "--max-frame=")) {
        options->max_frame = read_size(option + strlen("--max-frame="));
    } else if (one_of(option, "--help -h")) {
        fputs(usage, stdout);
        exit(0);
    } else if (equal(option, "--version")) {
        CXString version = clang_getClangVersion();
        printf("weftc %s\nlibclang: %s\n", WEFT_VERSION, clang_getCString(version));
        clang_disposeString(version);
        exit(0);
    } else {
        refuse(format("unknown option '%s'; the compiler's own arguments follow its name", option));
    }
}

int main(int argc, char **argv) {
    driver_options options = {0};
    strings words = {0};
    for (int i = 1; i < argc; i++) {
        if (words.count == 0 && argv[i][0] == '-')
            read_option(argv[i], &options);
        else
            PUSH(words, argv[i]);
    }
    if (words.count == 0 || equal(stem_of(words.items[0]), "") ||
        equal(strrchr(words.items[0], '.') ? strrchr(words.items[0], '.') : "", ".c"))
        refuse("name the compiler first, as in 'weftc cc file.c'");

    command c = read_command(words);
    if (c.source_count == 0 && options.emit)
        refuse("--emit needs a C file");
    if (c.source_count == 0)
        become(words);
    /* Otherwise libclang parses on a thread of its own, whose stack deep code overflows. */
    setenv("LIBCLANG_NOTHREADS", "1", 1);
    watch_for_interrupts();
    return drive(&c, &options);
}
