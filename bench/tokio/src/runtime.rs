//! The ways to run a workload on one thread. Each workload takes the one that is fastest for it.

use crate::support::OrFail;
use std::future::Future;
use tokio::runtime::{Builder, Runtime};
use tokio::task::{self, JoinHandle, LocalSet};

/// The scheduler polls each driver that is on, so a workload gets only the one that it needs.
pub enum Driver {
    None,
    Time,
    Io,
}

/// The default of 512 gives each reader of a cached file a thread, and switching between those
/// makes a read several times slower.
const BLOCKING_THREADS: usize = 4;

fn new_runtime(driver: Driver) -> Runtime {
    let mut builder = Builder::new_current_thread();
    match driver {
        Driver::None => &mut builder,
        Driver::Time => builder.enable_time(),
        Driver::Io => builder.enable_io(),
    };
    builder
        .max_blocking_threads(BLOCKING_THREADS)
        .build()
        .or_fail()
}

/// For work that runs alone: it needs no trip through the run queue.
pub fn run_directly<T>(driver: Driver, work: impl Future<Output = T>) -> T {
    new_runtime(driver).block_on(work)
}

/// For work that other tasks wake: they wake a task more cheaply than they wake `block_on`.
pub fn run_as_task<T: Send + 'static>(
    driver: Driver,
    work: impl Future<Output = T> + Send + 'static,
) -> T {
    run_directly(driver, async { task::spawn(work).await.or_fail() })
}

/// For work that calls `spawn_local`, whose tasks start and end more cheaply, but yield slower.
pub fn run_locally<T: 'static>(driver: Driver, work: impl Future<Output = T> + 'static) -> T {
    let tasks = LocalSet::new();
    run_directly(driver, tasks.run_until(tasks.spawn_local(work))).or_fail()
}

/// Lets every task that is ready run once: the scheduler takes them in order.
pub async fn settle() {
    task::spawn(async {}).await.or_fail();
}

pub async fn join_all(tasks: impl IntoIterator<Item = JoinHandle<()>>) {
    for task in tasks {
        task.await.or_fail();
    }
}
