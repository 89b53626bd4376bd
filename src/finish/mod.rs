//! TODO

use crate::error::Result;
use crate::machine::Function;

#[derive(Default)]
pub struct Context {}

pub fn finish(_context: &mut Context, _function: &mut Function) -> Result<()> {
    todo!()
}
