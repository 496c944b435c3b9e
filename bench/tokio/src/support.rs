//! What the workloads share: arguments, measurements and checks.

use std::fmt::Display;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, process};

#[cold]
pub fn fail(problem: impl Display) -> ! {
    eprintln!("bench: {problem}");
    process::exit(1)
}

pub fn check(ok: bool, problem: &str) {
    if !ok {
        fail(problem);
    }
}

pub trait OrFail<T> {
    fn or_fail(self) -> T;
}

impl<T, E: Display> OrFail<T> for Result<T, E> {
    fn or_fail(self) -> T {
        self.unwrap_or_else(|error| fail(error))
    }
}

/// `COUNT [SIZE [PATH]]`
pub struct Job {
    pub count: u64,
    pub size: u64,
    pub path: String,
}

impl Job {
    pub fn parse(arguments: &[String]) -> Job {
        let number = |text: &String| match text.parse::<NonZeroU64>() {
            Ok(number) => number.get(),
            Err(_) => fail(format!("expected a positive whole number, not '{text}'")),
        };
        check(!arguments.is_empty(), "COUNT is missing");
        Job {
            count: number(&arguments[0]),
            size: arguments.get(1).map_or(1, number),
            path: arguments.get(2).cloned().unwrap_or_default(),
        }
    }

    /// How many whole rounds of `size` fit in `count`, but at least one.
    pub fn rounds(&self) -> u64 {
        (self.count / self.size).max(1)
    }
}

/// A number that the tasks of one thread share. It is atomic only because `spawn` asks for `Send`;
/// a separate load and store cost what a plain addition does.
pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Counter {
        Counter(AtomicU64::new(0))
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// Returns the new value.
    pub fn add(&self, amount: u64) -> u64 {
        let sum = self.get().wrapping_add(amount);
        self.0.store(sum, Relaxed);
        sum
    }
}

/// SplitMix64, as in bench.h.
pub fn random(state: &Counter) -> u64 {
    let mut mixed = state.add(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d049bb133111eb);
    mixed ^ (mixed >> 31)
}

/// The sum of the numbers below `count`, modulo 2^64.
pub fn sum_below(count: u64) -> u64 {
    (u128::from(count) * u128::from(count - 1) / 2) as u64
}

pub fn nanoseconds_each(spent: Duration, count: u64) -> f64 {
    spent.as_nanos() as f64 / count as f64
}

pub fn time_each(start: Instant, count: u64) -> f64 {
    nanoseconds_each(start.elapsed(), count)
}

pub fn cpu_time() -> Duration {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call only writes to `now`, which outlives it.
    let result = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    check(result == 0, "cannot read a clock");
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

/// The size on the line of a file in /proc that starts with `label`, in bytes.
fn size_in(path: &str, label: &str) -> f64 {
    let text = fs::read_to_string(path).or_fail();
    let mut words = text.split_whitespace().skip_while(|word| *word != label);
    match words.nth(1) {
        Some(kibibytes) => kibibytes.parse::<f64>().or_fail() * 1024.0,
        None => fail(format!("{path} has no line for {label}")),
    }
}

pub fn resident_bytes() -> f64 {
    size_in("/proc/self/smaps_rollup", "Rss:")
}

pub fn peak_bytes() -> f64 {
    size_in("/proc/self/status", "VmHWM:")
}

pub fn report(figure: f64) {
    println!("{figure:.4}");
}
