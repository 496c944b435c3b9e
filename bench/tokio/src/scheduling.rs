//! Starting tasks, switching between them and keeping them parked.

use crate::runtime::{join_all, settle};
use crate::support::{check, nanoseconds_each, resident_bytes, time_each, Counter, Job};
use std::sync::Mutex;
use std::time::Instant;
use tokio::sync::Notify;
use tokio::task;

pub async fn time_yield(job: Job) -> f64 {
    static STARTED: Counter = Counter::new();
    static RESUMED: Counter = Counter::new();
    static FINISHED: Counter = Counter::new();
    static YIELDS: Counter = Counter::new();
    static MARKS: Mutex<Vec<Instant>> = Mutex::new(Vec::new());

    fn mark() {
        MARKS.lock().unwrap().push(Instant::now());
    }

    async fn keep_yielding(rounds: u64, tasks: u64) {
        STARTED.add(1);
        task::yield_now().await;
        if RESUMED.add(1) == 1 {
            check(STARTED.get() == tasks, "a task had not started");
            mark();
        }
        for _ in 0..rounds {
            task::yield_now().await;
            YIELDS.add(1);
        }
        // Ending is not part of the figure, so it waits until every task has done its yields.
        if FINISHED.add(1) == tasks {
            mark();
        }
        task::yield_now().await;
    }

    let rounds = job.rounds();
    let tasks: Vec<_> = (0..job.size)
        .map(|_| task::spawn(keep_yielding(rounds, job.size)))
        .collect();
    join_all(tasks).await;
    check(YIELDS.get() == rounds * job.size, "a yield is missing");
    let marks = MARKS.lock().unwrap();
    nanoseconds_each(marks[1] - marks[0], YIELDS.get())
}

pub async fn time_spawn(job: Job) -> f64 {
    static FINISHED: Counter = Counter::new();

    async fn yield_once() {
        task::yield_now().await;
        FINISHED.add(1);
    }

    let rounds = job.rounds();
    // A JoinSet costs a second allocation for each task.
    let mut batch = Vec::new();
    let start = Instant::now();
    for _ in 0..rounds {
        batch.extend((0..job.size).map(|_| task::spawn_local(yield_once())));
        join_all(batch.drain(..)).await;
    }
    let figure = time_each(start, rounds * job.size);
    check(FINISHED.get() == rounds * job.size, "a task did not finish");
    figure
}

pub async fn weigh_parked(job: Job) -> f64 {
    static WOKEN: Counter = Counter::new();
    let event: &Notify = Box::leak(Box::default());

    let before = resident_bytes();
    for _ in 0..job.count {
        // Keeping the handles would add to the figure.
        task::spawn(async move {
            event.notified().await;
            WOKEN.add(1);
        });
    }
    settle().await;
    let after = resident_bytes();
    check(WOKEN.get() == 0, "a task did not wait");
    event.notify_waiters();
    settle().await;
    check(WOKEN.get() == job.count, "a task was not woken");
    (after - before) / job.count as f64
}
