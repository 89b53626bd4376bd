//! Calls to the builder, right or wrong, and then each of the library's outputs.

#![no_main]

use armlet::{Compiler, Module, Target};
use armlet_fuzz::{Settings, calls, expect_no_bug};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((settings, script)) = Settings::split(input) else { return };
    let [triple, cpu, features] = settings.machine();
    let mut module = Module::new(Target::new(triple, cpu, features).expect("a known machine"));
    module.set_level(settings.level());
    calls::perform(script, &mut Compiler::new(), &mut module);
    expect_no_bug(module.to_object());
    if let Some(mut flat) = expect_no_bug(module.to_flat()) {
        expect_no_bug(flat.place(0x8000, 0x2000_0000, |_| Some(0x6000_0001)));
    }
});
