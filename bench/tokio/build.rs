//! Passes the versions of Tokio and of the compiler to the program.

use std::{env, error::Error, fs, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    let lock = fs::read_to_string("Cargo.lock")?;
    let (tokio, _) = lock
        .split_once("name = \"tokio\"\nversion = \"")
        .and_then(|(_, rest)| rest.split_once('"'))
        .ok_or("Cargo.lock has no version of Tokio")?;
    let output = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    let compiler = String::from_utf8(output.stdout)?;
    println!(
        "cargo:rustc-env=VERSIONS=Tokio {tokio}, {}",
        compiler.trim()
    );
    Ok(())
}
