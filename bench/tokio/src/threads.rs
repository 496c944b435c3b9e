//! Passing items between the runtimes of two threads. One runtime with two threads would move a
//! woken task to the thread of the one that woke it.

use crate::runtime::{run_directly, Driver};
use crate::support::{check, fail, time_each, Job, OrFail};
use std::future::Future;
use std::thread;
use std::time::Instant;
use tokio::sync::mpsc;

fn time_both(
    count: u64,
    first: impl Future<Output = ()> + Send,
    second: impl Future<Output = ()> + Send,
) -> f64 {
    let start = Instant::now();
    thread::scope(|scope| {
        scope.spawn(|| run_directly(Driver::None, first));
        scope.spawn(|| run_directly(Driver::None, second));
    });
    time_each(start, count)
}

pub fn time_stream(job: Job) -> f64 {
    let count = job.count;
    let (sender, mut numbers) = mpsc::channel::<u64>(job.size as usize);
    let send = async move {
        for number in 0..count {
            sender.send(number).await.or_fail();
        }
    };
    let receive = async move {
        let mut expected = 0;
        while let Some(number) = numbers.recv().await {
            check(number == expected, "a message is out of order");
            expected += 1;
        }
        check(expected == count, "a message is missing");
    };
    time_both(count, send, receive)
}

pub fn time_pingpong(job: Job) -> f64 {
    let count = job.count;
    let (there, mut requests) = mpsc::channel::<u64>(job.size as usize);
    let (back, mut replies) = mpsc::channel::<u64>(job.size as usize);
    let ask = async move {
        let mut number = 0;
        for _ in 0..count {
            there.send(number).await.or_fail();
            number = replies
                .recv()
                .await
                .unwrap_or_else(|| fail("a channel closed"));
        }
        check(number == count, "a round trip is missing");
    };
    let answer = async move {
        while let Some(number) = requests.recv().await {
            back.send(number + 1).await.or_fail();
        }
    };
    time_both(count, ask, answer)
}
