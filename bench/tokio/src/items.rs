//! Passing items between tasks.

use crate::support::{check, fail, sum_below, time_each, Job, OrFail};
use futures_core::Stream;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;
use tokio::sync::mpsc;
use tokio::task;

const CAPACITY: usize = 128;

pub async fn time_channel(job: Job) -> f64 {
    let (there, mut requests) = mpsc::channel::<u64>(1);
    let (back, mut replies) = mpsc::channel::<u64>(1);
    task::spawn(async move {
        while let Some(number) = requests.recv().await {
            back.send(number + 1).await.or_fail();
        }
    });

    let mut number = 0;
    let start = Instant::now();
    for _ in 0..job.count {
        there.send(number).await.or_fail();
        number = replies
            .recv()
            .await
            .unwrap_or_else(|| fail("a channel closed"));
    }
    let figure = time_each(start, job.count);
    check(number == job.count, "a round trip is missing");
    figure
}

pub async fn time_producers(job: Job) -> f64 {
    let (sender, mut numbers) = mpsc::channel::<u64>(CAPACITY);
    let each = job.rounds();
    let total = each * job.size;
    let start = Instant::now();
    for first in (0..job.size).map(|i| i * each) {
        let sender = sender.clone();
        task::spawn(async move {
            for number in first..first + each {
                sender.send(number).await.or_fail();
            }
        });
    }
    drop(sender);

    let mut sum = 0u64;
    while let Some(number) = numbers.recv().await {
        sum = sum.wrapping_add(number);
    }
    let figure = time_each(start, total);
    check(sum == sum_below(total), "the sum is wrong");
    figure
}

/// What `StreamExt::next` returns, without the crate that has it.
struct Next<'a, S>(Pin<&'a mut S>);

impl<S: Stream> Future for Next<'_, S> {
    type Output = Option<S::Item>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll_next(context)
    }
}

fn count_up(count: u64) -> impl Stream<Item = u64> {
    async_stream::stream! {
        for number in 0..count {
            yield number;
        }
    }
}

pub async fn time_generator(job: Job) -> f64 {
    let numbers = count_up(job.count);
    tokio::pin!(numbers);
    let mut sum = 0u64;
    let start = Instant::now();
    while let Some(number) = Next(numbers.as_mut()).await {
        sum = sum.wrapping_add(number);
    }
    let figure = time_each(start, job.count);
    check(sum == sum_below(job.count), "the sum is wrong");
    figure
}
