#include "driver/database.h"

#include <clang-c/CXCompilationDatabase.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *take(CXString string) {
    const char *copy = format("%s", clang_getCString(string));
    clang_disposeString(string);
    return copy;
}

/* libclang adds words for its own driver, which gcc would refuse. */
static bool is_added(const char *word, const char *compiler) {
    return equal(word, "--") || starts_with(word, "--driver-mode=") ||
           (starts_with(word, "--target=") &&
            starts_with(base_of(compiler), word + strlen("--target=")));
}

/* A command that libclang infers keeps only the first program of its model. If that is weftc, the
 * compiler is lost, and `usual` stands in. */
static strings words_of(CXCompileCommand each, strings usual) {
    strings words = {0};
    for (unsigned i = 0; i < clang_CompileCommand_getNumArgs(each); i++) {
        const char *word = take(clang_CompileCommand_getArg(each, i));
        if (words.count == 0 && starts_with_any(base_of(word), "weftc --max-frame= --frame-sizes"))
            continue;
        if (words.count == 0 && word[0] == '-') {
            FOR_EACH (program, usual)
                PUSH(words, program);
        }
        if (words.count == 0 || !is_added(word, words.items[0]))
            PUSH(words, word);
    }
    return words;
}

static void add_entries(CXCompileCommands commands, strings usual, entries *found) {
    for (unsigned i = 0; i < clang_CompileCommands_getSize(commands); i++) {
        CXCompileCommand each = clang_CompileCommands_getCommand(commands, i);
        entry e = {take(clang_CompileCommand_getDirectory(each)), words_of(each, usual)};
        if (e.words.count > 0)
            PUSH(*found, e);
    }
    clang_CompileCommands_dispose(commands);
}

/* The compiler of the first C file. */
static strings usual_compiler(entries all) {
    FOR_EACH (e, all) {
        command c = read_command(e.words);
        if (c.source_count > 0)
            return c.compiler;
    }
    return (strings){0};
}

bool read_database(const char *folder, strings files, entries *found) {
    /* libclang would print a complaint of its own. */
    if (access(format("%s/compile_commands.json", folder), R_OK) != 0 &&
        access(format("%s/compile_flags.txt", folder), R_OK) != 0)
        return false;
    CXCompilationDatabase_Error error;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(folder, &error);
    if (error != CXCompilationDatabase_NoError)
        return false;
    entries all = {0};
    add_entries(clang_CompilationDatabase_getAllCompileCommands(database), (strings){0},
                files.count == 0 ? found : &all);
    strings usual = usual_compiler(all);
    FOR_EACH (file, files)
        add_entries(clang_CompilationDatabase_getCompileCommands(database, absolute_path(file)),
                    usual, found);
    clang_CompilationDatabase_dispose(database);
    return true;
}

/* Each entry has a process of its own, for its folder and its memory. */
typedef struct checker {
    pid_t process;
    FILE *messages;
} checker;

static _Noreturn void fail(const char *action) {
    fprintf(stderr, "weftc: error: cannot %s: %s\n", action, strerror(errno));
    exit(1);
}

static checker start_checker(const entry *e, const driver_options *options) {
    FILE *messages = tmpfile();
    if (!messages)
        fail("make a temporary file");
    pid_t process = fork();
    if (process < 0)
        fail("start a process");
    if (process > 0)
        return (checker){process, messages};

    dup2(fileno(messages), STDERR_FILENO);
    enter(e->folder);
    command c = read_command(e->words);
    watch_for_interrupts();
    exit(c.source_count > 0 ? drive(&c, options) : 0);
}

static bool finish_checker(checker done) {
    int status = 1;
    waitpid(done.process, &status, 0);
    fseek(done.messages, 0, SEEK_SET);
    for (int byte; (byte = getc(done.messages)) != EOF;)
        putc(byte, stderr);
    fflush(stderr);
    fclose(done.messages);
    return status == 0;
}

int check_database(const char *folder, strings files, const driver_options *options) {
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    entries found = {0};
    if (!read_database(folder, files, &found) || found.count == 0) {
        fprintf(stderr, "weftc: error: no commands can be read from %s/compile_commands.json\n",
                folder);
        return 1;
    }
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    size_t most_at_once = processors > 0 ? (size_t)processors : 1;
    checker *checkers = allocate(found.count * sizeof(checker));
    bool passed = true;
    for (size_t started = 0, finished = 0; finished < found.count; finished++) {
        for (; started < found.count && started - finished < most_at_once; started++)
            checkers[started] = start_checker(&found.items[started], options);
        passed &= finish_checker(checkers[finished]);
    }
    return passed ? 0 : 1;
}
