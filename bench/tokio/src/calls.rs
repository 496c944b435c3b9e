//! Awaiting a function, and being resumed deep in a chain of them.

use crate::support::{check, sum_below, time_each, Job};
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;
use tokio::task;

/// `#[inline(never)]` on an async function covers only the making of its future, and a crate of
/// its own does not hold back link-time optimisation. This keeps the body out of the caller.
struct OutOfLine<F>(F);

impl<F: Future> Future for OutOfLine<F> {
    type Output = F::Output;

    #[inline(never)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing moves the field out of its pinned wrapper.
        unsafe { self.map_unchecked_mut(|wrapper| &mut wrapper.0) }.poll(context)
    }
}

async fn step(sum: u64, addend: u64) -> u64 {
    sum.wrapping_add(addend)
}

pub async fn time_call(job: Job) -> f64 {
    let mut sum = 0;
    let start = Instant::now();
    for addend in 0..job.count {
        sum = OutOfLine(step(sum, addend)).await;
    }
    let figure = time_each(start, job.count);
    check(sum == sum_below(job.count), "the sum is wrong");
    figure
}

/// Gives the number of yields, plus one for each level.
fn descend(depth: u64, count: u64) -> Pin<Box<dyn Future<Output = u64> + Send>> {
    Box::pin(async move {
        if depth > 1 {
            return descend(depth - 1, count).await + 1;
        }
        let mut yields = 0;
        for _ in 0..count {
            task::yield_now().await;
            yields += 1;
        }
        yields + 1
    })
}

pub async fn time_depth(job: Job) -> f64 {
    let start = Instant::now();
    let total = descend(job.size, job.count).await;
    let figure = time_each(start, job.count);
    check(
        total == job.count + job.size,
        "a yield or a level is missing",
    );
    figure
}
