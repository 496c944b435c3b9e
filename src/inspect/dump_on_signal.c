#include <weft/dump.h>

#include <weft/error.h>
#include <weft/macros.h>
#include <weft/signal.h>

WEFT_FRAME(int, weft_dump_on_signal) {
    int number;
    FILE *out;
    weft_signals *set;
    int error;
};

/* The set opens at the spawn, or a signal before the task's first run would end the process. */
int weft_dump_on_signal(int number, FILE *out) {
    weft_signals *set;
    int error = weft_signals_open(&set, number);
    return WEFT_START(weft_dump_on_signal, number, out, set, error);
}

WEFT_BEGIN(weft_dump_on_signal, f)
    int result = f->error;
    while (result >= 0) {
        WEFT_AWAIT_TO(result, weft_signals_next(f->set));
        if (result >= 0)
            weft_dump(weft_loop_current(), f->out);
    }
    weft_signals_close(f->set);
    /* Nothing reads the result of a task that the loop itself owns. */
    if (result != -ECANCELED) {
        fprintf(f->out, "weft: cannot dump on signal %d: %s\n", f->number, weft_strerror(result));
        fflush(f->out);
    }
    WEFT_RETURN(result);
WEFT_END
