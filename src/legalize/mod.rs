//! Rewrites what the target lacks in terms of what it has.

use crate::error::Result;
use crate::ir::Function;

#[derive(Default)]
pub struct Context {}

pub fn legalize(_context: &mut Context, _function: &mut Function) -> Result<()> {
    Ok(())
}
