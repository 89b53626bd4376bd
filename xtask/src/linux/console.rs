//! Boots a kernel under QEMU, and types at its shell.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};

use testbed::{Context, Result, ensure, setup, within};

const PROMPT: &str = "/ # ";

/// What is typed, and a line of the answer. They use both cores, pipes, signals, timers, files and
/// floats.
const DIALOGUE: &[(&str, &str)] = &[
    ("/bin/busybox --install -s /bin; echo $((6 * 7))", "42"),
    ("mount -t proc proc /proc; grep -c ^processor /proc/cpuinfo", "2"),
    ("printf abc | md5sum", "900150983cd24fb0d6963f7d28e17f72  -"),
    (
        "mount -t tmpfs tmp /tmp; seq 20000 | gzip > /tmp/a; zcat /tmp/a | sort -rn | sed -n 2p",
        "19999",
    ),
    ("awk 'BEGIN { for (i = 1; i <= 1000; i++) s += 1 / i; printf \"%.6f\\n\", s }'", "7.485471"),
    ("mount -t devtmpfs dev /dev; timeout 1 sleep 100; echo $?", "143"),
    (
        "ip link set lo up; ping -c 2 -q 127.0.0.1 | grep -o '2 packets received'",
        "2 packets received",
    ),
];

/// How the kernel says that something is amiss.
const ALARMS: &[&str] = &["BUG:", "Internal error", "Kernel panic", "WARNING:"];

struct Console {
    qemu: Child,
    transcript: String,
}

pub fn boot(kernel: &Path, device_tree: &Path, files: &Path) -> Result<()> {
    let mut qemu = within(600, setup::system_emulator()?);
    qemu.args(["-M", "vexpress-a9", "-smp", "2", "-m", "256", "-nic", "none", "-no-reboot"]);
    qemu.args(["-display", "none", "-monitor", "none", "-serial", "stdio"]);
    qemu.args(["-audiodev", "none,id=silence", "-global", "pl041.audiodev=silence"]);
    qemu.args(["-append", "console=ttyAMA0 rdinit=/bin/sh panic=-1"]);
    qemu.arg("-kernel").arg(kernel).arg("-dtb").arg(device_tree).arg("-initrd").arg(files);
    let qemu = qemu.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;

    let mut console = Console { qemu, transcript: String::new() };
    let outcome = console.converse();
    // `timeout` hands this signal on to QEMU.
    // SAFETY: sending a signal touches no memory, and the child has not been waited for.
    unsafe { libc::kill(console.qemu.id() as i32, libc::SIGTERM) };
    console.qemu.wait()?;
    let log = files.with_file_name("console.log");
    std::fs::write(&log, &console.transcript)?;
    outcome.with_context(|| format!("the console is in {}", log.display()))
}

impl Console {
    fn converse(&mut self) -> Result<()> {
        self.read_to_prompt()?;
        for (command, expected) in DIALOGUE {
            writeln!(self.qemu.stdin.as_mut().context("no keyboard")?, "{command}")?;
            let answer = self.read_to_prompt()?;
            ensure!(
                answer.lines().any(|line| line.trim() == *expected),
                "`{command}` gave:\n{answer}"
            );
        }
        let alarm = self.transcript.lines().find(|line| ALARMS.iter().any(|it| line.contains(it)));
        ensure!(alarm.is_none(), "the kernel said: {}", alarm.unwrap_or_default());
        Ok(())
    }

    fn read_to_prompt(&mut self) -> Result<String> {
        let (start, mut buffer) = (self.transcript.len(), [0; 4096]);
        while !self.transcript[start..].contains(PROMPT) {
            let count = self.qemu.stdout.as_mut().context("no screen")?.read(&mut buffer)?;
            ensure!(count > 0, "the machine stopped or hung before the shell's prompt");
            self.transcript += &String::from_utf8_lossy(&buffer[..count]);
        }
        Ok(self.transcript[start..].into())
    }
}
