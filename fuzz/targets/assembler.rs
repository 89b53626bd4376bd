//! Assembly text, at module level and inside a function.

#![no_main]

use armlet_fuzz::{Settings, words};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((settings, text)) = Settings::split(input) else { return };
    let quoted: String = text.iter().map(|byte| format!("\\{byte:02X}")).collect();
    settings.compile(format!("module asm \"{quoted}\"").as_bytes());
    let with_operands = format!(
        r#"@g = global i32 0
        define i32 @f(i64 %wide, ptr %place) {{
          %r = call i32 asm sideeffect "{quoted}", "=&r,r,*m,i,i,~{{cc}}"
                 (i64 %wide, ptr elementtype(i32) %place, i32 255, ptr @g)
          ret i32 %r
        }}"#
    );
    settings.compile(with_operands.as_bytes());
});

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    words::mutate(buffer, size, max_size, seed)
});
