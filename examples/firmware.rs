//! Makes a whole flash image for a Cortex-M3 on any host, with no linker. It prints the primes
//! below 50.
//!
//! ```sh
//! cargo run --example firmware > firmware.bin
//! qemu-system-arm -M mps2-an385 -nographic -semihosting -kernel firmware.bin
//! ```

use std::io::Write;

use armlet::{Binary, Builder, Cast, Compiler, Condition, Data, Module, OptLevel, Result, Segment};
use armlet::{Signature, Symbol, Target, Type};

const RAM: u32 = 0x2000_0000;
const STACK_TOP: u32 = RAM + 0x4000;
/// The image: two vectors, the way to the debugger, and the module.
const SEMIHOST: u32 = 8;
const TEXT: u32 = 16;

/// The semihosting operations, and the reason for a normal exit.
const WRITE_STRING: u32 = 4;
const EXIT: u32 = 0x18;
const APPLICATION_EXIT: u32 = 0x2_0026;

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    Ok(std::io::stdout().write_all(&image(OptLevel::O2)?)?)
}

/// The bytes to put at address 0.
pub fn image(level: OptLevel) -> Result<Vec<u8>> {
    let mut module = Module::new(Target::new("thumbv7m-none-eabi", "cortex-m3", "")?);
    module.set_level(level);
    let semihost = module.import_function("semihost", &Signature::new(&[Type::I32; 2], &[]))?;
    let print = module.declare_function("print", &Signature::new(&[Type::I32], &[]))?;
    let reset = module.declare_function("reset", &Signature::new(&[], &[]))?;

    let mut compiler = Compiler::new();
    build_print(compiler.build(&mut module, print)?, semihost)?;
    build_reset(compiler.build(&mut module, reset)?, print, semihost)?;

    let mut flat = module.to_flat()?;
    flat.place(TEXT, RAM, |name| (name == "semihost").then_some(SEMIHOST | 1))?;
    let reset = flat.map().address("reset").expect("the module defines it");
    let bkpt_and_return = 0x4770_beab;
    let header = [STACK_TOP, reset, bkpt_and_return, 0].map(u32::to_le_bytes);
    Ok([header.as_flattened(), flat.bytes(Segment::Text)].concat())
}

/// Prints a number of two digits.
fn build_print(mut b: Builder<'_>, semihost: Symbol) -> Result<()> {
    let digits = b.module().define_data("digits", Data::constant(b"0123456789"))?;
    let line = b.module().define_data("line", Data::zeroed(4))?;
    let (number, digits, line) = (b.param(0), b.address(digits), b.address(line));
    for (at, op) in [(0, Binary::DivUnsigned), (1, Binary::RemUnsigned)] {
        let digit = b.binary(op, number, 10);
        let digit = b.add(digits, digit);
        let digit = b.load(Type::I8, digit, 0);
        b.store(digit, line, at);
    }
    let (ending, write) =
        (b.constant(Type::I16, u32::from(b'\n')), b.constant(Type::I32, WRITE_STRING));
    b.store(ending, line, 2);
    b.tail_call(semihost, &[write, line]);
    b.finish()
}

/// Keeps the numbers that are struck out as the bits of an `I64`.
fn build_reset(mut b: Builder<'_>, print: Symbol, semihost: Symbol) -> Result<()> {
    let (candidate, multiple, struck) =
        (b.variable(Type::I32), b.variable(Type::I32), b.variable(Type::I64));
    let [test, found, strike, next, done] = std::array::from_fn(|_| b.block());
    let bit_for = |b: &mut Builder<'_>, number| {
        let amount = b.cast(Cast::ZeroExtend, number, Type::I64);
        b.binary(Binary::ShiftLeft, 1, amount)
    };
    b.set(candidate, 2);
    b.jump(test);

    b.enter(test);
    let bit = bit_for(&mut b, candidate);
    let bit = b.binary(Binary::And, struck, bit);
    let is_prime = b.compare(Condition::Equal, bit, 0);
    b.branch(is_prime, found, next);

    b.enter(found);
    let prime = b.get(candidate);
    b.call(print, &[prime]);
    b.set(multiple, prime);
    b.jump(strike);

    b.enter(strike);
    let bit = bit_for(&mut b, multiple);
    let (more, further) = (b.binary(Binary::Or, struck, bit), b.add(multiple, prime));
    b.set(struck, more);
    b.set(multiple, further);
    let goes_on = b.compare(Condition::LessUnsigned, multiple, 50);
    b.branch(goes_on, strike, next);

    b.enter(next);
    let following = b.add(candidate, 1);
    b.set(candidate, following);
    let goes_on = b.compare(Condition::LessUnsigned, candidate, 50);
    b.branch(goes_on, test, done);

    b.enter(done);
    let exit = [EXIT, APPLICATION_EXIT].map(|word| b.constant(Type::I32, word));
    b.call(semihost, &exit);
    b.trap(0);
    b.finish()
}
