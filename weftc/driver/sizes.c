/* Frame sizes. They are read from assembly, which works for a cross compiler too. */
#include "driver/driver.h"

#include <stdio.h>
#include <stdlib.h>

#define SIZE_MARK "weft__frame_size "

static text with_probes(const unit *u) {
    text code = {0};
    append_bytes(&code, u->translation.code.items, u->translation.code.count);
    append(&code, "\nvoid weft__probe(void) {\n");
    FOR_EACH (fn, u->translation.async_functions)
        append(&code, format("__asm__ __volatile__(\".ascii \\\"" SIZE_MARK "%zu %%c0\\\"\" : : "
                             "\"n\"(sizeof(%s)));\n",
                             fn_at, frame_type(fn)));
    append(&code, "}\n");
    return code;
}

int check_frame_sizes(const command *c, const unit *u, const driver_options *options) {
    const char *assembly = temporary_path("probe.s");
    strings words = {0};
    push_role(&words, c, ROLE_FLAG);
    push_lowered_flags(c, u, &words);
    push_words(&words, "-w -O0 -g0 -fno-lto -S -o");
    PUSH(words, assembly);
    PUSH(words, temporary_file("probe.i", with_probes(u)));
    int status = finish(start_compiler(c, words, (streams){0}));
    text lines = {0};
    if (status != 0 || !read_file(assembly, &lines))
        return status != 0 ? status : 1;

    const char *at = lines.items;
    FOR_EACH (fn, u->translation.async_functions) {
        const char *mark = format("\"" SIZE_MARK "%zu ", fn_at);
        at = strstr(at, mark);
        if (!at) {
            fputs("weftc: error: the compiler's assembly does not give the frame sizes\n", stderr);
            return 1;
        }
        unsigned long long size = strtoull(at + strlen(mark), NULL, 10);
        const char *name = fn->name->word->text;
        if (options->frame_sizes)
            fprintf(stderr, "%s:%u: %s: %llu bytes\n", fn->name->file->path, fn->name->line, name,
                    size);
        if (options->max_frame > 0 && size > options->max_frame)
            report_error(fn->name,
                         format("the frame of '%s' takes %llu bytes, over --max-frame=%llu", name,
                                size, options->max_frame),
                         "put large locals in blocks without an await, or on the heap");
    }
    status = error_count() > 0;
    print_messages(filter_for(c));
    return status;
}
