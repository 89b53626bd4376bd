//! Puts off an interrupt while there are temporary files to remove.
//!
//! A signal that would end the process is only noted, and passed on to the tool that is running.
//! That tool then fails, the command unwinds and removes its files, and the signal takes effect.

#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "linux")]
mod linux {
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

    use libc::{SIG_DFL, SIG_IGN, c_int};

    const INTERRUPTS: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

    /// How many values of [`Postponed`] there are.
    static HOLDERS: Mutex<usize> = Mutex::new(0);
    /// The signal that has come, or 0.
    static PENDING: AtomicI32 = AtomicI32::new(0);
    /// The process that we are waiting for, or 0.
    static CHILD: AtomicI32 = AtomicI32::new(0);

    /// Interrupts wait until the last of these is dropped.
    pub struct Postponed(());

    impl Postponed {
        pub fn new() -> Self {
            let mut holders = HOLDERS.lock().expect("nothing panics under this lock");
            if *holders == 0 {
                handle_with(note as extern "C" fn(c_int) as libc::sighandler_t);
            }
            *holders += 1;
            Self(())
        }
    }

    impl Drop for Postponed {
        fn drop(&mut self) {
            let mut holders = HOLDERS.lock().expect("nothing panics under this lock");
            *holders -= 1;
            if *holders == 0 {
                handle_with(SIG_DFL);
                if was_interrupted() {
                    // SAFETY: raising a signal touches no memory.
                    unsafe { libc::raise(PENDING.load(SeqCst)) };
                }
            }
        }
    }

    fn handle_with(handler: libc::sighandler_t) {
        for signal in INTERRUPTS {
            // SAFETY: `note` does only what a signal handler may, and `old` is plain data.
            unsafe {
                let mut old: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut old);
                // What `nohup` or a shell has us ignore stays ignored.
                if old.sa_sigaction != SIG_IGN {
                    libc::signal(signal, handler);
                }
            }
        }
    }

    extern "C" fn note(signal: c_int) {
        PENDING.store(signal, SeqCst);
        pass_on();
    }

    fn pass_on() {
        let (child, signal) = (CHILD.load(SeqCst), PENDING.load(SeqCst));
        if child != 0 && signal != 0 {
            // SAFETY: sending a signal touches no memory, and a signal handler may do it.
            unsafe { libc::kill(child, signal) };
        }
    }

    pub fn was_interrupted() -> bool {
        PENDING.load(SeqCst) != 0
    }

    /// Runs `wait`, during which an interrupt is passed on to the process `child`.
    pub fn passing_on_to<T>(child: u32, wait: impl FnOnce() -> T) -> T {
        CHILD.store(child as i32, SeqCst);
        pass_on();
        let result = wait();
        CHILD.store(0, SeqCst);
        result
    }

    /// Makes a write past `ulimit -f` an error like any other, in place of the end of the process.
    pub fn survive_the_file_size_limit() {
        extern "C" fn carry_on(_: c_int) {}
        // SAFETY: the handler does nothing. Unlike `SIG_IGN`, it is not handed down to the tools.
        unsafe {
            libc::signal(libc::SIGXFSZ, carry_on as extern "C" fn(c_int) as libc::sighandler_t)
        };
    }
}

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;

#[cfg(not(target_os = "linux"))]
#[allow(dead_code)]
mod elsewhere {
    pub struct Postponed(());

    impl Postponed {
        pub fn new() -> Self {
            Self(())
        }
    }

    pub fn was_interrupted() -> bool {
        false
    }

    pub fn passing_on_to<T>(_: u32, wait: impl FnOnce() -> T) -> T {
        wait()
    }

    pub fn survive_the_file_size_limit() {}
}
