/* Frame sizes. They are read from assembly, which works for a cross compiler too. */
#include "driver/driver.h"

#include "driver/process.h"
#include "message.h"
#include <stdio.h>
#include <stdlib.h>

#define SIZE_MARK "weft__frame_size "

void push_lowered_flags(const command *c, const unit *u, strings *words) {
    /* The preprocessor has converted the text already. */
    if (find_flag(c, "-finput-charset="))
        PUSH(*words, "-finput-charset=UTF-8");
    PUSH(*words, "-w");
    if (!u->source->by_clang)
        return;
    PUSH(*words, "-Qunused-arguments");
    /* Lowering adds blocks, and clang allows only 256 levels of them. */
    PUSH(*words, format("-fbracket-depth=%d", 8 * MOST_NESTING));
}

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
    const char *probe = temporary_path("probe.i");
    const char *assembly = temporary_path("probe.s");
    write_file(probe, with_probes(u));
    strings words = base_command(c);
    push_lowered_flags(c, u, &words);
    const char *const rest[] = {"-O0", "-g0", "-fno-lto", "-S", probe, "-o", assembly};
    for (size_t i = 0; i < COUNT(rest); i++)
        PUSH(words, rest[i]);
    int status = finish(start(words, (streams){0}));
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
    print_messages((message_filter){0});
    return status;
}
