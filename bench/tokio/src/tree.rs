//! A tree of short tasks, ten to a group, whose leaves add up their own numbers.

use crate::support::{check, peak_bytes, report, sum_below, time_each, Job, OrFail};
use std::array;
use std::time::Instant;
use tokio::task::{self, JoinHandle};

const BRANCHES: u64 = 10;

/// Recursion through a handle needs no boxed future.
fn add_up(first: u64, leaves: u64) -> JoinHandle<u64> {
    task::spawn_local(async move {
        if leaves == 1 {
            return first;
        }
        let each = leaves / BRANCHES;
        let mut children: [_; BRANCHES as usize] =
            array::from_fn(|i| add_up(first + i as u64 * each, each));
        let mut sum = 0u64;
        for child in &mut children {
            sum = sum.wrapping_add(child.await.or_fail());
        }
        sum
    })
}

pub async fn time_and_weigh_tree(job: Job) -> f64 {
    let mut leaves = 1;
    while leaves <= job.count / BRANCHES {
        leaves *= BRANCHES;
    }
    let start = Instant::now();
    let sum = add_up(0, leaves).await.or_fail();
    let figure = time_each(start, leaves);
    check(sum == sum_below(leaves), "the sum is wrong");
    report(figure);
    peak_bytes()
}
