/*
 * The random program. It is drawn as it runs: a task takes a few steps, and a step that makes a
 * block or a task takes more steps inside.
 */
#ifndef WEFT_TESTS_RANDOM_STEPS_H
#define WEFT_TESTS_RANDOM_STEPS_H

#include "random/waits.h"

/* Does one thing in the task and the scope that `here` stands for, and checks the outcome. */
typedef async void step(scope *here);

/* steps.c */
void steps_begin(void);
bool has_steps_left(void);
/* Returns -ECANCELED if it ends cancelled; otherwise 0 or, now and then, -EIO. */
async int take_steps(scope *here);
/* A yield or a sleep. */
async void pause_briefly(scope *here);

/* blocks.c */
void blocks_begin(int64_t cleanup_grace);
async void in_scope(scope *here);
async void in_deadline(scope *here);
async void in_shield(scope *here);
async void in_timeout(scope *here);
async void with_cleanup(scope *here);
async void cancel_something(scope *here);
async void reset_some_deadline(scope *here);

/* groups.c */
async void in_group(scope *here);
async void with_owned_group(scope *here);
async void spawn_somewhere(scope *here);
async void run_race(scope *here);
/* Starts `count` tasks in a group that no other task knows of, and joins them. */
async void run_tasks(scope *here, size_t count);
void cancel_group(scope *tasks);

/* channels.c */
void channels_begin(void);
void channels_end(void);
async void send_item(scope *here);
async void receive_item(scope *here);
async void try_channel(scope *here);
async void close_channel(scope *here);
async void wait_for_event(scope *here);
async void change_event(scope *here);
async void select_arms(scope *here);

/* locks.c */
void locks_begin(void);
/* Only for when no task is ready. */
void check_permits(void);
void locks_end(void);
async void with_mutex(scope *here);
async void with_permits(scope *here);
async void give_token(scope *here);
async void take_token(scope *here);

/* generators.c */
async void with_generator(scope *here);
async void emit_item(scope *here);
async void take_next_item(scope *here);

#endif
