//! LLVM IR as text.

#![no_main]

use armlet_fuzz::{Settings, words};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((settings, text)) = Settings::split(input) {
        settings.compile(text);
    }
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    words::mutate(buffer, size, max_size, seed)
});
