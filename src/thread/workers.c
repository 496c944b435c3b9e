#include "thread/workers.h"

#include "core/port.h"
#include "thread/start.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <weft/time.h>

enum {
    DEFAULT_THREADS = 16,
    DEFAULT_IDLE_SECONDS = 10,
    /* It keeps a deadline within a 32-bit `time_t`. */
    LONGEST_IDLE_SECONDS = 365 * 24 * 60 * 60,
};

struct weft_pool {
    pthread_mutex_t lock;
    pthread_cond_t all_ended;
    weft__list queue;
    /* The newest is called first, so that a trickle of jobs does not keep every thread alive. */
    weft__list idle;
    size_t threads;
    size_t limit;
    int64_t idle_time;
    _Atomic long calls;
    /* Each thread that ends joins the one that ended before it, which leaves only this one. */
    pthread_t last_ended;
    bool any_ended;
    bool closing;
};

typedef struct worker {
    weft__node node;
    pthread_cond_t called;
    bool is_idle;
} worker;

static WEFT__PER_THREAD weft__job *running_job;

bool weft_blocking_cancelled(void) {
    return running_job && atomic_load(&running_job->cancelled);
}

static void set_idle(weft_pool *pool, worker *self, bool is_idle) {
    if (is_idle)
        weft__list_append(&pool->idle, &self->node);
    else
        weft__list_remove(&self->node);
    self->is_idle = is_idle;
}

static bool call_idle_worker(weft_pool *pool) {
    if (weft__list_empty(&pool->idle))
        return false;
    worker *newest = WEFT__CONTAINER(pool->idle.ends.previous, worker, node);
    set_idle(pool, newest, false);
    pthread_cond_signal(&newest->called);
    return true;
}

/* Returns false if nobody called in time. It goes by the wall clock, the only one that macOS offers
 * here: if that jumps, a thread merely ends early or late. */
static bool wait_for_call(weft_pool *pool, worker *self) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + pool->idle_time;
    deadline.tv_sec += (time_t)(nanoseconds / WEFT_SEC(1));
    deadline.tv_nsec = (long)(nanoseconds % WEFT_SEC(1));
    int error = 0;
    while (self->is_idle && error == 0)
        error = pthread_cond_timedwait(&self->called, &pool->lock, &deadline);
    if (!self->is_idle)
        return true;
    set_idle(pool, self, false);
    return false;
}

static void run_job(weft_pool *pool, worker *self, weft__job *job) {
    weft__list_remove(&job->node);
    job->state = WEFT__JOB_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    running_job = job;
    job->result = job->function(job->argument);
    running_job = NULL;

    pthread_mutex_lock(&pool->lock);
    job->state = WEFT__JOB_FINISHED;
    bool abandoned = job->discard && atomic_load(&job->cancelled);
    /* The woken task may submit its next job at once, and should find this thread free. */
    if (weft__list_empty(&pool->queue) && !pool->closing)
        set_idle(pool, self, true);
    pthread_mutex_unlock(&pool->lock);
    if (abandoned)
        job->discard(job);
    else
        weft__message_post(&job->finished);
    pthread_mutex_lock(&pool->lock);
}

static void *work(void *argument) {
    weft_pool *pool = argument;
    worker self = {.called = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&pool->lock);
    while (!self.is_idle || wait_for_call(pool, &self)) {
        weft__node *next = weft__list_first(&pool->queue);
        if (next)
            run_job(pool, &self, WEFT__CONTAINER(next, weft__job, node));
        else if (pool->closing)
            break;
        else
            set_idle(pool, &self, true);
    }

    pthread_t previous = pool->last_ended;
    bool has_previous = pool->any_ended;
    pool->last_ended = pthread_self();
    pool->any_ended = true;
    if (--pool->threads == 0)
        pthread_cond_signal(&pool->all_ended);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&self.called);
    if (has_previous)
        pthread_join(previous, NULL);
    return NULL;
}

/* If a thread cannot be started, those that run will come to the job in time. */
static int find_worker(weft_pool *pool) {
    if (call_idle_worker(pool) || pool->threads == pool->limit)
        return 0;
    pthread_t thread;
    int error = weft__thread_start(&thread, work, pool);
    pool->threads += error == 0;
    return pool->threads > 0 ? 0 : error;
}

int weft__job_submit(weft_pool *pool, weft__job *job) {
    pthread_mutex_lock(&pool->lock);
    int error = find_worker(pool);
    if (error == 0) {
        job->state = WEFT__JOB_QUEUED;
        weft__list_append(&pool->queue, &job->node);
    }
    pthread_mutex_unlock(&pool->lock);
    return error;
}

weft__job_state weft__job_cancel(weft_pool *pool, weft__job *job) {
    pthread_mutex_lock(&pool->lock);
    weft__job_state state = job->state;
    atomic_store(&job->cancelled, true);
    if (state == WEFT__JOB_QUEUED)
        weft__list_remove(&job->node);
    if (state == WEFT__JOB_QUEUED || (state == WEFT__JOB_RUNNING && job->discard))
        weft__message_withdraw(&job->finished);
    pthread_mutex_unlock(&pool->lock);
    return state;
}

void weft__workers_count_calls(weft_pool *pool, int change) {
    atomic_fetch_add(&pool->calls, change);
}

static int64_t idle_time_of(const weft_pool_options *options) {
    if (!options || options->idle_time == 0)
        return WEFT_SEC(DEFAULT_IDLE_SECONDS);
    if (options->idle_time > WEFT_SEC(LONGEST_IDLE_SECONDS))
        return WEFT_SEC(LONGEST_IDLE_SECONDS);
    return options->idle_time > 0 ? options->idle_time : 0;
}

weft_pool *weft_pool_new(const weft_pool_options *options) {
    weft_pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (weft_pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .all_ended = PTHREAD_COND_INITIALIZER,
        .limit = options && options->threads != 0 ? options->threads : DEFAULT_THREADS,
        .idle_time = idle_time_of(options),
    };
    return pool;
}

void weft_pool_free(weft_pool *pool) {
    if (!pool)
        return;
    if (atomic_load(&pool->calls) > 0)
        weft__port_fatal("weft_pool_free", "a task is waiting on the pool: join its users first",
                         "");
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    while (call_idle_worker(pool))
        continue;
    while (pool->threads > 0)
        pthread_cond_wait(&pool->all_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (pool->any_ended)
        pthread_join(pool->last_ended, NULL);
    pthread_cond_destroy(&pool->all_ended);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
