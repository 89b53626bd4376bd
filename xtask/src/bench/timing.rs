//! The time and memory that a whole process takes.

use std::process::Command;

use testbed::{Result, Run};

/// The least user and system time of several runs: five, or as many as start within two seconds.
pub fn cpu_seconds(command: &mut Command) -> Result<f64> {
    let (first, mut least) = (children_seconds(), f64::INFINITY);
    for _ in 0..5 {
        let before = children_seconds();
        if before - first < 2.0 {
            command.run()?;
            least = least.min(children_seconds() - before);
        }
    }
    Ok(least)
}

/// The CPU time of all the processes that we have run to their end.
pub fn children_seconds() -> f64 {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6)
        .sum()
}

/// Peak resident memory. GNU time reads it, because our own child would inherit our peak.
pub fn peak_bytes(command: &Command) -> Result<f64> {
    let mut time = Command::new("/usr/bin/time");
    time.args(["-f", "%M", "-o", "/dev/stdout"])
        .arg(command.get_program())
        .args(command.get_args());
    Ok(time.text()?.trim().parse::<f64>()? * 1024.0)
}
