//! Compiles a routine that blends RGBA pixels with vectors, and checks it against plain Rust.
//!
//! On ARM Linux: `cargo run --example blend -- [--thumb] [-O0]`

use armlet::{Binary, Builder, Cast, Compiler, Condition, Jit, Module, OptLevel, Signature};
use armlet::{Type, Unary, Value};

/// `source` over `target`, for one channel. The source's colours are multiplied by its alpha.
fn over(source: u8, alpha: u8, target: u8) -> u8 {
    let product = u16::from(target) * u16::from(!alpha) + 128;
    source.saturating_add(((product + (product >> 8)) >> 8) as u8)
}

/// The same, for two whole pixels.
fn build_over(b: &mut Builder<'_>, source: Value, target: Value) -> Value {
    let alpha = b.shuffle(source, source, &[3, 3, 3, 3, 7, 7, 7, 7]);
    let clearness = b.unary(Unary::Not, alpha);
    let [target, clearness] =
        [target, clearness].map(|bytes| b.cast(Cast::ZeroExtend, bytes, Type::I16X8));
    let product = b.mul(target, clearness);
    let product = b.add(product, 128);
    let high = b.binary(Binary::ShiftRightUnsigned, product, 8);
    let sum = b.add(product, high);
    let scaled = b.binary(Binary::ShiftRightUnsigned, sum, 8);
    let scaled = b.cast(Cast::Truncate, scaled, Type::I8X8);
    b.binary(Binary::SaturatingAddUnsigned, source, scaled)
}

/// `blend(target, source, length)`, where the length is a multiple of 8 bytes.
fn build_blend(b: &mut Builder<'_>) {
    let (targets, sources, length) = (b.param(0), b.param(1), b.param(2));
    let (at, test, turn, done) = (b.variable(Type::I32), b.block(), b.block(), b.block());
    b.jump(test);

    b.enter(test);
    let goes_on = b.compare(Condition::LessUnsigned, at, length);
    b.branch(goes_on, turn, done);

    b.enter(turn);
    let (to, from) = (b.add(targets, at), b.add(sources, at));
    let (target, source) = (b.load(Type::I8X8, to, 0), b.load(Type::I8X8, from, 0));
    let blended = build_over(b, source, target);
    b.store(blended, to, 0);
    let next = b.add(at, 8);
    b.set(at, next);
    b.jump(test);

    b.enter(done);
    b.ret(&[]);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let has_flag = |flag| std::env::args().any(|argument| argument == flag);
    let jit = Jit::new()?;
    let mut module =
        Module::new(if has_flag("--thumb") { jit.target().thumb()? } else { jit.target() });
    module.set_level(if has_flag("-O0") { OptLevel::O0 } else { OptLevel::O2 });
    let blend = module
        .declare_function("blend", &Signature::new(&[Type::PTR, Type::PTR, Type::I32], &[]))?;
    let mut compiler = Compiler::new();
    let mut b = compiler.build(&mut module, blend)?;
    build_blend(&mut b);
    b.finish()?;
    let code = jit.load(&module)?;

    let noise = |factor: u32| (0..4096_u32).map(move |n| (n.wrapping_mul(factor) >> 24) as u8);
    let (source, mut target): (Vec<u8>, Vec<u8>) =
        (noise(0x9e37_79b9).collect(), noise(0x85eb_ca6b).collect());
    let expected: Vec<u8> =
        (0..target.len()).map(|n| over(source[n], source[n | 3], target[n])).collect();
    // SAFETY: the type matches the signature, and both buffers have the length that is passed.
    unsafe {
        let blend: unsafe extern "C" fn(*mut u8, *const u8, usize) =
            code.function("blend").ok_or("no blend")?;
        blend(target.as_mut_ptr(), source.as_ptr(), source.len());
    }
    assert_eq!(target, expected);
    println!("{} pixels agree", target.len() / 4);
    Ok(())
}
