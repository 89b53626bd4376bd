//! TODO

use crate::error::Result;
use crate::machine::Function;

#[derive(Default)]
pub struct Context {}

/// With `check`, proves afterwards that each operand holds the value that it should.
pub fn allocate(_context: &mut Context, _function: &mut Function, _check: bool) -> Result<()> {
    todo!()
}
