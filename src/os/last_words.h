/* A text for the standard error, should the thread abort or fault. */
#ifndef WEFT_OS_LAST_WORDS_H
#define WEFT_OS_LAST_WORDS_H

enum {
    WEFT__LAST_WORDS_SIZE = 160
};

/* The thread's text, to be written in place. */
char *weft__last_words(void);

/* Catches those of the signals that have no handler. The program still ends by them. */
unsigned weft__last_words_begin(void);

/* Takes the result of that, undoes it and clears the text. */
void weft__last_words_end(unsigned caught);

#endif
