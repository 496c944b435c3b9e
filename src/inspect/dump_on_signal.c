#include <weft/dump.h>

#include <weft/macros.h>
#include <weft/signal.h>

WEFT_FRAME(int, weft_dump_on_signal) {
    int number;
    FILE *out;
    weft_signals *set;
};

int weft_dump_on_signal(int number, FILE *out) {
    return WEFT_START(weft_dump_on_signal, number, out);
}

WEFT_BEGIN(weft_dump_on_signal, f)
    int result = weft_signals_open(&f->set, f->number);
    while (result >= 0) {
        WEFT_AWAIT_TO(result, weft_signals_next(f->set));
        if (result >= 0)
            weft_dump(weft_loop_current(), f->out);
    }
    weft_signals_close(f->set);
    WEFT_RETURN(result);
WEFT_END
