//! LLVM bitcode.

#![no_main]

use armlet_fuzz::Settings;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((settings, bitcode)) = Settings::split(input) {
        settings.compile(bitcode);
    }
});

// Fields are not aligned to bytes, and a change of length spoils all that follows. So most
// mutations overwrite a few neighbouring bits.
libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size == 0 || random.u8(..5) == 0 {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, max_size);
    }
    let first = if random.u8(..20) == 0 { 0 } else { random.usize(..8 * size) };
    for bit in (first..8 * size).take(random.usize(1..8)) {
        buffer[bit / 8] ^= u8::from(bit == first || random.bool()) << (bit % 8);
    }
    size
});
