//! Mutations of text by whole words and lines.
//!
//! A change of a few bytes nearly always stops in the parser. These often leave the text valid, so
//! that they reach the code generator.

use fastrand::Rng;

/// Words that can stand in for each other.
const FAMILIES: &[&str] = &[
    "i1|i2|i7|i8|i16|i17|i24|i32|i33|i48|i64|i65|i96|i128|i200|i256|<2 x i1>|<8 x i8>|<3 x i8>|\
     <16 x i8>|<4 x i16>|<5 x i16>|<2 x i32>|<4 x i32>|<8 x i32>|<1 x i64>|<2 x i64>|<3 x i17>",
    "half|bfloat|float|double|fp128|<2 x float>|<3 x float>|<4 x float>|<2 x double>|<4 x half>",
    "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor",
    "fadd|fsub|fmul|fdiv|frem",
    "eq|ne|ugt|uge|ult|ule|sgt|sge|slt|sle",
    "oeq|ogt|oge|olt|ole|one|ord|ueq|une|uno",
    "zext|sext|trunc|bitcast|fptosi|fptoui|sitofp|uitofp|fpext|fptrunc",
    "0|1|-1|2|3|4|7|8|16|31|32|33|63|64|255|256|1020|1024|4095|4096|65535|65536|2147483647|\
     -2147483648|4294967295|4294967296|9223372036854775807|-9223372036854775808",
    "poison|undef|zeroinitializer|null|true|false",
    "monotonic|acquire|release|acq_rel|seq_cst|unordered",
    "call|tail call|musttail call",
    "r0|r1|r3|r7|r8|r9|r11|r12|sp|lr|pc|s0|s31|d0|d15|d16|d31|q0|q8|q15|$0|$1|$2",
];

/// Changes the `size` bytes at the start of `buffer`, and returns how many there are then.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let random = &mut Rng::with_seed(seed.into());
    if size < 2 || random.u8(..5) == 0 {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, max_size);
    }
    let text = &buffer[1..size];
    let changed = match random.u8(..4) {
        0 => with_line_changed(text, random),
        _ => with_word_changed(text, random),
    };
    let size = max_size.min(1 + changed.len());
    buffer[1..size].copy_from_slice(&changed[..size - 1]);
    if random.u8(..4) == 0 {
        buffer[0] = random.u8(..);
    }
    size
}

fn with_line_changed(text: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let [first, second] = [(); 2].map(|()| random.usize(..lines.len()));
    match random.u8(..4) {
        0 => _ = lines.remove(first),
        1 => lines.insert(first, lines[second]),
        2 => lines.swap(first, first.saturating_sub(1)),
        _ => lines.swap(first, second),
    }
    lines.concat()
}

fn with_word_changed(text: &[u8], random: &mut Rng) -> Vec<u8> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@$_.-".contains(byte);
    let mut pieces: Vec<&[u8]> = text.chunk_by(|a, b| is_letter(a) == is_letter(b)).collect();
    let words: Vec<usize> = (0..pieces.len()).filter(|&at| is_letter(&pieces[at][0])).collect();
    let Some(&at) = random.choice(&words) else { return text.to_vec() };
    let old = pieces[at];

    let members = |family: &&'static str| family.split('|').map(str::as_bytes);
    let as_listed = if old.iter().all(|byte| b"-0123456789".contains(byte)) { b"0" } else { old };
    let family = FAMILIES.iter().find(|family| members(family).any(|word| word == as_listed));
    let alike: Vec<&[u8]> = match family {
        Some(family) => members(family).collect(),
        None => words.iter().map(|&at| pieces[at]).filter(|word| word[0] == old[0]).collect(),
    };
    let new = alike[random.usize(..alike.len())];
    // A type must change everywhere, if the text is to stay valid.
    if family.is_some() && random.bool() {
        pieces.iter_mut().filter(|piece| **piece == old).for_each(|piece| *piece = new);
    }
    pieces[at] = new;
    pieces.concat()
}
