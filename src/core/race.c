#include <weft/race.h>

#include "core/frame.h"
#include "core/wait.h"
#include <weft/group.h>

typedef struct race {
    weft_group group;
    size_t count;
    /* `count` until a call has won. */
    size_t winner;
    long result;
} race;

WEFT_FRAME(void, weft_race_call) {
    weft__frame *call;
    race *race;
    size_t index;
};

WEFT_BEGIN(weft_race_call, f)
    WEFT_AWAIT(weft__call(f->call));
    long result = weft__call_result();
    /* Under a cancel from outside, a call that still succeeds must win over those that gave up. */
    bool is_void = weft__current.ended->result_size == 0;
    bool gave_up = weft__cancelled() && (is_void || result == -ECANCELED);
    if (f->race->winner == f->race->count && !gave_up) {
        f->race->winner = f->index;
        f->race->result = result;
        weft_group_cancel(&f->race->group);
    }
WEFT_END

WEFT_FRAME(long, weft_race) {
    size_t *winner;
    weft__calls calls;
    race race;
};

long weft__race(size_t *winner, weft__calls calls) {
    return WEFT_START(weft_race, winner, calls);
}

WEFT_BEGIN(weft_race, f)
    const size_t most = sizeof f->calls.each / sizeof f->calls.each[0];
    weft_group_begin(&f->race.group);
    for (size_t i = 0; i < most && f->calls.each[i]; i++) {
        weft_spawn(&f->race.group, WEFT_START(weft_race_call, f->calls.each[i], &f->race, i));
        f->race.count++;
    }
    f->race.winner = f->race.count;
    f->race.result = -ECANCELED;
    WEFT_AWAIT(weft_join(&f->race.group));
    WEFT_AWAIT(weft_group_end(&f->race.group));
    if (f->winner)
        *f->winner = f->race.winner;
    WEFT_RETURN(f->race.result);
WEFT_END
