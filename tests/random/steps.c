#include "random/steps.h"

enum {
    MOST_STEPS = 400,
    MOST_DEPTH = 10,
    /* More than the operations that a task may finish before it has to give way. */
    LONGEST_STREAK = 140,
};

async void pause_briefly(scope *here) {
    if (one_in(2)) {
        waiting *wait = begin_wait(here, YIELD);
        wait->until = weft_now();
        end_wait(wait, await weft_yield());
        return;
    }
    int64_t duration = some_duration();
    waiting *wait = begin_wait(here, SLEEP);
    wait->until = weft_now() + duration;
    int result = await weft_sleep(duration);
    require(result < 0 || is_on_time(wait->until), "a sleep ended at the wrong time");
    end_wait(wait, result);
}

/* Uses up the task's turn, so that later steps get to give way although they need not wait. */
static async void spend_budget(scope *here) {
    (void)here;
    weft_event set = {0};
    weft_event_set(&set);
    for (size_t left = LONGEST_STREAK - below(24); left > 0; left--)
        await weft_event_wait(&set);
}

static const struct {
    step *take;
    size_t weight;
    bool nests;
} kinds[] = {
    {pause_briefly, 8, false},   {spend_budget, 1, false},     {send_item, 10, false},
    {receive_item, 10, false},   {try_channel, 4, false},      {close_channel, 1, false},
    {wait_for_event, 2, false},  {change_event, 3, false},     {select_arms, 10, false},
    {give_token, 4, false},      {take_token, 4, false},       {emit_item, 6, false},
    {take_next_item, 6, false},  {cancel_something, 3, false}, {reset_some_deadline, 3, false},
    {with_mutex, 5, true},       {with_permits, 5, true},      {with_generator, 3, true},
    {in_scope, 3, true},         {in_deadline, 4, true},       {in_shield, 3, true},
    {in_timeout, 5, true},       {with_cleanup, 4, true},      {in_group, 5, true},
    {with_owned_group, 2, true}, {spawn_somewhere, 2, true},   {run_race, 2, true},
};

#define KIND_COUNT (sizeof kinds / sizeof kinds[0])

static size_t weights[KIND_COUNT];
static size_t total_weight;
static size_t steps_left;

/* Each run leaves some kinds out and favours others, which makes for contention on the rest. */
void steps_begin(void) {
    steps_left = MOST_STEPS;
    total_weight = 0;
    for (size_t i = 0; i < KIND_COUNT; i++) {
        static const size_t factors[] = {0, 1, 1, 4};
        weights[i] = kinds[i].weight * factors[below(4)];
        total_weight += weights[i];
    }
}

bool has_steps_left(void) {
    return steps_left > 0;
}

static step *pick_step(const scope *here) {
    size_t left = below(total_weight + 1);
    for (size_t i = 0; i < KIND_COUNT; left -= weights[i++]) {
        if (left < weights[i] && (!kinds[i].nests || here->depth < MOST_DEPTH))
            return kinds[i].take;
        if (left < weights[i])
            break;
    }
    return pause_briefly;
}

async int take_steps(scope *here) {
    size_t count = 1 + below(here == here->task ? 10 : 4);
    for (; count > 0 && steps_left > 0; count--) {
        steps_left--;
        step *take = pick_step(here);
        await take(here);
        /* Going on after a cancel shows whether it sticks. */
        if (is_cancelled(here) && one_in(2))
            break;
    }
    if (is_cancelled(here))
        return -ECANCELED;
    return one_in(8) ? -EIO : 0;
}
