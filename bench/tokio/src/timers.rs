//! Timers that are dropped before they fire, and timers that fire.

use crate::runtime::{join_all, settle};
use crate::support::{check, cpu_time, fail, nanoseconds_each, random, time_each, Counter, Job};
use std::time::{Duration, Instant};
use tokio::{task, time};

const MILLISECOND: u64 = 1_000_000;
const HOUR: u64 = 3_600_000 * MILLISECOND;

fn between(least: u64, most: u64) -> Duration {
    static STATE: Counter = Counter::new();
    Duration::from_nanos(least + random(&STATE) % (most - least))
}

pub async fn time_timeout(job: Job) -> f64 {
    static ASLEEP: Counter = Counter::new();
    for _ in 0..job.size {
        task::spawn(async {
            ASLEEP.add(1);
            time::sleep(between(HOUR, 2 * HOUR)).await;
            fail("a timer fired early");
        });
    }
    settle().await;
    check(ASLEEP.get() == job.size, "the other timers are not pending");

    let mut in_time = 0;
    let start = Instant::now();
    for _ in 0..job.count {
        let result = time::timeout(Duration::from_secs(10), task::yield_now()).await;
        in_time += u64::from(result.is_ok());
    }
    let figure = time_each(start, job.count);
    check(in_time == job.count, "a yield timed out");
    figure
}

pub async fn time_timers(job: Job) -> f64 {
    static SLEEPS: Counter = Counter::new();

    async fn keep_sleeping(rounds: u64) {
        for _ in 0..rounds {
            time::sleep(between(MILLISECOND, 50 * MILLISECOND)).await;
            SLEEPS.add(1);
        }
    }

    let rounds = job.rounds();
    let tasks: Vec<_> = (0..job.size)
        .map(|_| task::spawn(keep_sleeping(rounds)))
        .collect();
    let start = cpu_time();
    join_all(tasks).await;
    let spent = cpu_time() - start;
    check(SLEEPS.get() == rounds * job.size, "a sleep is missing");
    nanoseconds_each(spent, SLEEPS.get())
}
