//! TODO

use crate::error::Result;
use crate::{ir, machine};

#[derive(Default)]
pub struct Context {}

pub fn select(
    _context: &mut Context,
    _source: &ir::Function,
    _cfg: &ir::Cfg,
    _out: &mut machine::Function,
) -> Result<()> {
    todo!()
}
