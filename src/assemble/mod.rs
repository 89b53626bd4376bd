//! Assembly source in GNU syntax, to machine instructions.
//!
//! Source goes through two stages. `expand` makes a flat list of statements, with no macros,
//! conditionals or numeric labels left. `stream` then turns each into instructions of a
//! [`crate::machine::Function`], which the encoder treats like any other: so pools and branches
//! know the true size of inline assembly, and IT blocks may be left implicit.
//!
//! Inline assembly may also fill other sections and declare symbols. A worker cannot do that, so such
//! statements are kept as text, and are assembled along with the module's own assembly once all
//! functions are done. They find the function's labels by name, through its exports.

mod directive;
mod expand;
mod inline;
mod instruction;
mod module;
mod scan;
mod sections;
mod stream;
mod template;
#[cfg(test)]
mod tests;
mod unwind;

pub use inline::inline;
pub use module::{Assembly, Fact, Section, module};
pub use scan::{Value, register_named};

use crate::ir::SymbolId;
use expand::Expander;

/// What the inline assembly of all functions starts from.
#[derive(Default)]
pub struct Context {
    /// The module's own assembly, whose macros and constants inline assembly may use.
    pub module_text: Vec<u8>,
    prelude: Option<Expander>,
}

impl Context {
    fn prelude(&mut self) -> &Expander {
        self.prelude.get_or_insert_with(|| {
            let mut expander = Expander::default();
            // A mistake in there is reported when the module's assembly has its turn.
            let _ = expander.expand(&self.module_text);
            expander
        })
    }
}

/// What inline assembly left for later, with the true name of each symbol that was an operand.
pub fn with_names(elsewhere: &str, mut name: impl FnMut(SymbolId) -> String) -> String {
    let named = |line| {
        expand::replace_words(line, |word| template::symbol_of_placeholder(word).map(&mut name))
    };
    elsewhere.split_inclusive('\n').map(named).collect()
}
