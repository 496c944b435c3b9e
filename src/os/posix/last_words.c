#include "os/last_words.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static const int endings[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
static _Thread_local char words[WEFT__LAST_WORDS_SIZE];

char *weft__last_words(void) {
    return words;
}

static void speak(int number) {
    (void)!write(STDERR_FILENO, words, strlen(words));
    raise(number);
}

unsigned weft__last_words_begin(void) {
    const struct sigaction speaking = {.sa_handler = speak, .sa_flags = SA_RESETHAND};
    unsigned caught = 0;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction current;
        if (sigaction(endings[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL &&
            sigaction(endings[i], &speaking, NULL) == 0)
            caught |= 1U << i;
    }
    return caught;
}

void weft__last_words_end(unsigned caught) {
    words[0] = '\0';
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction current;
        if ((caught >> i & 1) && sigaction(endings[i], NULL, &current) == 0 &&
            current.sa_handler == speak)
            sigaction(endings[i], &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
}
