//! Reading blocks of a cached file, each of which starts with its own number.

use crate::runtime::join_all;
use crate::support::{check, random, time_each, Counter, Job, OrFail};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Instant;
use tokio::task;

const BLOCK: u64 = 4096;

async fn read_blocks(file: &'static File, blocks: u64, seed: u64, count: u64) {
    let state = Counter::new();
    state.add(seed);
    let mut buffer = vec![0; BLOCK as usize];
    for _ in 0..count {
        let number = random(&state) % blocks;
        // tokio::fs has no read at an offset: it would go to the same pool twice, to seek and to
        // read, and then copy the block.
        let read = move || {
            file.read_exact_at(&mut buffer, number * BLOCK)
                .map(|()| buffer)
        };
        buffer = task::spawn_blocking(read).await.or_fail().or_fail();
        check(buffer[..8] == number.to_le_bytes(), "a block is wrong");
    }
}

pub async fn time_files(job: Job) -> f64 {
    let file: &File = Box::leak(Box::new(File::open(&job.path).or_fail()));
    let blocks = file.metadata().or_fail().len() / BLOCK;
    check(blocks > 0, "the file has no whole block");

    let rounds = job.rounds();
    let start = Instant::now();
    let readers: Vec<_> = (1..=job.size)
        .map(|seed| task::spawn(read_blocks(file, blocks, seed, rounds)))
        .collect();
    join_all(readers).await;
    time_each(start, rounds * job.size)
}
