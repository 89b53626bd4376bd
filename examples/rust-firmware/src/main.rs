//! Counts the interrupts of the SysTick timer, and reports through the debugger.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::{debug, hprintln};

const WANTED: u32 = 10;

static TICKS: AtomicU32 = AtomicU32::new(0);

#[exception]
fn SysTick() {
    TICKS.store(WANTED.min(TICKS.load(Relaxed) + 1), Relaxed);
}

#[entry]
fn main() -> ! {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(20_000);
    timer.enable_interrupt();
    timer.enable_counter();
    while TICKS.load(Relaxed) < WANTED {
        cortex_m::asm::wfi();
    }
    let ticks = TICKS.load(Relaxed);
    hprintln!("{} ticks, a quarter of which is {:.1}", ticks, ticks as f32 / 4.0);
    end(debug::EXIT_SUCCESS)
}

#[panic_handler]
fn panic(cause: &core::panic::PanicInfo) -> ! {
    hprintln!("{}", cause);
    end(debug::EXIT_FAILURE)
}

fn end(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
