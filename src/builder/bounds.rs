//! Checks that accesses stay within a region of memory.

use super::implied_checks::Check;
use super::{Builder, Operand};
use crate::error::{Error, Result};
use crate::ir::{self, Align, BinaryOp, Inst, IntCond};

const I32: ir::Type = ir::Type::I32;

/// The region that [`Builder::check_bounds`] keeps accesses within. It is smaller than 2 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    /// The region is never smaller.
    pub(super) least: u32,
    /// Where its size is, from the pinned register, if it can be larger.
    pub(super) size_offset: Option<i32>,
    pub(super) guard: u32,
}

impl Bounds {
    /// A region of `size` bytes.
    pub const fn fixed(size: u32) -> Self {
        Self { least: size, size_offset: None, guard: 0 }
    }

    /// A region whose size is the word at `offset` from the [pinned register](Builder::pinned). That can
    /// be read anywhere in the function, is at least `least`, never falls, and is not changed by a store
    /// that has a [class](crate::Access::in_class).
    pub const fn growing(offset: i32, least: u32) -> Self {
        Self { least, size_offset: Some(offset), guard: 0 }
    }

    /// A region of `size` bytes, followed by `guard` bytes that fault when they are touched.
    ///
    /// A check then traps only where the access might pass the guard, and far fewer are needed. In
    /// return, each must be followed at once by a `volatile` access that reaches its last byte.
    pub const fn guarded(size: u32, guard: u32) -> Self {
        Self { least: size, size_offset: None, guard }
    }
}

/// Bounds checks. At `O2`, those that earlier ones or the arithmetic imply are left out.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::PTR, Type::I32], &[Type::I32]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let (table, index) = (b.param(0), b.param(1));
/// b.set_bounds(Bounds::fixed(1024), 3);
/// let index = b.binary(Binary::And, index, 0x3fc);
/// b.check_bounds(index, 4);
/// let address = b.add(table, index);
/// let entry = b.load(Type::I32, address, 0);
/// b.ret(&[entry]);
/// b.finish()?;
/// assert_eq!(module.to_flat()?.map().traps().len(), 0);
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Names the function's one checked region, and the code with which its checks trap.
    #[track_caller]
    pub fn set_bounds(&mut self, bounds: Bounds, code: u32) {
        self.attempt("set_bounds", |this| {
            if u64::from(bounds.least) + u64::from(bounds.guard) > i32::MAX as u64 {
                return Err(Error::invalid("a region and its guard must be smaller than 2 GiB"));
            }
            match this.draft.checks.region.replace((bounds, code)) {
                None => Ok(()),
                Some(_) => Err(Error::invalid("the function has bounds already")),
            }
        });
    }

    /// Traps unless the `size` bytes from the unsigned `index` on are all within the region.
    ///
    /// At `O2` the trap may come a little early: before loads and other checks of the region, but
    /// never before a store, a call or another trap.
    #[track_caller]
    pub fn check_bounds(&mut self, index: impl Into<Operand>, size: u32) {
        self.attempt("check_bounds", |this| {
            let index = this.expect(index.into(), I32)?;
            this.push_check(index, size)
        });
    }
}

impl Builder<'_> {
    fn push_check(&mut self, index: ir::Value, size: u32) -> Result<()> {
        let region = self.draft.checks.region;
        let (bounds, code) =
            region.ok_or_else(|| Error::invalid("`set_bounds` must come first"))?;
        if size == 0 {
            return Err(Error::invalid("the size is 0"));
        }
        let first = self.function.insts.next_id();
        let (cond, limit) = match bounds.size_offset {
            None if size <= bounds.guard => (IntCond::Uge, self.word(bounds.least)),
            None if size > bounds.least => (IntCond::Uge, self.word(0)),
            None => (IntCond::Ugt, self.word(bounds.least - size)),
            Some(offset) => {
                let (address, access) = (self.pinned_value()?, ir::Access::plain(Align::WORD));
                let limit = self.push(Inst::Load { access, address, offset }, I32)?;
                self.function.set_alias_class(limit, ir::AliasClass::REGION_SIZE);
                // The offset of the last byte, so that a single one is compared with the size itself.
                let last = self.word(size - 1);
                if size > bounds.least {
                    let test = Inst::Compare { cond: IntCond::Ule, a: limit, b: last };
                    let is_too_small = self.push(test, ir::Type::I1)?;
                    self.push_trap(code, Some(is_too_small))?;
                }
                (IntCond::Uge, self.push(Inst::binary(BinaryOp::Sub, limit, last), I32)?)
            }
        };
        let compare = self.push(Inst::Compare { cond, a: index, b: limit }, ir::Type::I1)?;
        let trap = self.push_trap(code, Some(compare))?;
        if self.function.attributes.optimizes() {
            let block = self.function.open_block();
            self.draft.checks.add(Check { block, first, compare, trap, index, size });
        }
        Ok(())
    }

    fn word(&mut self, number: u32) -> ir::Value {
        self.function.constant(I32, number.into())
    }
}
