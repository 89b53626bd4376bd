//! Forms and fields: how the operands of an instruction are encoded, printed and parsed.

use crate::machine::{Inst, PReg};
use crate::target::Features;

/// One operand as assembly text has it, or the data type after a mnemonic.
pub trait Field: Sync {
    /// `bits` with this operand added. `None` if it does not fit, or needs what `cpu` lacks.
    fn encode(&self, inst: &Inst, bits: u32, cpu: Features) -> Option<u32>;

    /// Appends its text, or nothing if it is left out. Registers may still be virtual.
    fn print(&self, inst: &Inst, out: &mut String);

    /// Reads what [`Self::print`] writes. Ranges need no check here, as long as nothing is
    /// truncated: the assembler takes an instruction only if it encodes.
    ///
    /// A data type is never parsed. The assembler tries each `Element` in a `Detail::Lanes` whose
    /// number is 0, parses the operands, and compares the type as printed with the one written.
    fn parse(&self, _source: &mut dyn Source, _inst: &mut Inst) -> Option<()> {
        None
    }
}

/// The operands of a line of assembly. A method that finds nothing consumes nothing.
pub trait Source {
    /// Skips this punctuation or whole word, in either case, if it comes next.
    fn eat(&mut self, token: &str) -> bool;

    fn register(&mut self) -> Option<PReg>;

    /// A constant expression, with or without a `#`.
    fn number(&mut self) -> Option<i64>;

    /// A floating-point constant, with or without a `#`.
    fn float(&mut self) -> Option<f64>;

    /// A name, in lower case.
    fn word(&mut self) -> Option<String>;

    fn at_end(&mut self) -> bool;

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    /// A constant of 32 bits, signed or not.
    fn bits(&mut self) -> Option<u32> {
        self.number().filter(|n| (-(1 << 31)..1 << 32).contains(n)).map(|n| n as u32)
    }
}

/// The shape of an instruction's operands.
pub struct Form {
    /// What follows the mnemonic and its condition: `.f32`, say.
    pub data_type: Option<&'static dyn Field>,
    /// In the order in which they are written.
    pub operands: &'static [&'static dyn Field],
    /// All the fields' encoders in one function.
    pub(super) encode: fn(&Inst, u32, Features) -> Option<u32>,
}

/// Declares [`Form`]s: `NAME => [operand, ...];`, or `NAME: data type => [operand, ...];`.
macro_rules! forms {
    ($($(#[$doc:meta])* $name:ident $(: $data_type:expr)? => [$($operand:expr),* $(,)?];)*) => {$(
        $(#[$doc])*
        pub(in crate::machine::table) static $name: $crate::machine::Form = $crate::machine::Form {
            data_type: [$(Some(&$data_type as &dyn $crate::machine::Field),)? None][0],
            operands: &[$(&$operand),*],
            encode: |_inst, bits, _cpu| {
                $(let bits = $crate::machine::Field::encode(&$data_type, _inst, bits, _cpu)?;)?
                $(let bits = $crate::machine::Field::encode(&$operand, _inst, bits, _cpu)?;)*
                Some(bits)
            },
        };
    )*};
}
pub(super) use forms;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt($out, format_args!($($format)*));
    }};
}
pub(crate) use put;
