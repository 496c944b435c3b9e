//! The workloads on Tokio.

mod calls;
mod echo;
mod files;
mod items;
mod scheduling;
mod support;
mod timers;

use std::{env, process};
use support::{run, Driver, Job};

fn usage() -> ! {
    eprintln!("usage: tokio WORKLOAD COUNT [SIZE [PATH]]");
    process::exit(2)
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (name, rest) = arguments.split_first().unwrap_or_else(|| usage());
    let job = || Job::parse(rest);
    let figure = match name.as_str() {
        "version" => return println!(env!("VERSIONS")),
        "serve" => return run(Driver::Io, echo::serve(job())),
        "call" => run(Driver::None, calls::time_call(job())),
        "depth" => run(Driver::None, calls::time_depth(job())),
        "yield" => run(Driver::None, scheduling::time_yield(job())),
        "spawn" => run(Driver::None, scheduling::time_spawn(job())),
        "parked" => run(Driver::None, scheduling::weigh_parked(job())),
        "channel" => run(Driver::None, items::time_channel(job())),
        "generator" => run(Driver::None, items::time_generator(job())),
        "timeout" => run(Driver::Time, timers::time_timeout(job())),
        "timers" => run(Driver::Time, timers::time_timers(job())),
        "files" => run(Driver::None, files::time_files(job())),
        "cores" => echo::time_cores(job()),
        _ => usage(),
    };
    println!("{figure:.4}");
}
