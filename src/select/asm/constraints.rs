//! What GCC's constraints mean on ARM: which constants and which registers an operand may have.

use crate::ir::{Constraint, Direction, Type};
use crate::machine::{Class, ModifiedImm, PReg, RegKind, RegSet, Role};
use crate::target::{Features, Target};

/// The register that a constraint names.
pub fn fixed_register(constraint: &Constraint) -> Option<PReg> {
    PReg::named(constraint.name.as_deref()?)
}

/// Whether `number` suits one of the constraint's letters for constants.
pub fn takes_constant(constraint: &Constraint, number: i64, target: &Target) -> bool {
    let is_immediate = |number: i64| {
        let fits_word = (-(1 << 31)..1 << 32).contains(&number);
        fits_word && ModifiedImm::new(number as u32, target.isa()).is_some()
    };
    constraint.letters.chars().any(|letter| match letter {
        'i' | 'n' | 'X' | 'g' => true,
        'I'..='O' if target.is_thumb1() => takes_thumb1_constant(letter, number),
        'I' => is_immediate(number),
        'J' => (-4095..=4095).contains(&number),
        'K' => is_immediate(!number),
        'L' => is_immediate(number.wrapping_neg()),
        'M' => (0..=32).contains(&number) || (number as u32).is_power_of_two(),
        'N' => (0..32).contains(&number),
        'O' => (-508..=508).contains(&number) && number % 4 == 0,
        'j' => (0..=0xffff).contains(&number),
        _ => false,
    })
}

fn takes_thumb1_constant(letter: char, number: i64) -> bool {
    match letter {
        'I' => (0..=255).contains(&number),
        'J' => (-255..=-1).contains(&number),
        'K' => number as u32 != 0 && number as u32 >> number.trailing_zeros() < 256,
        'L' => (-7..=7).contains(&number),
        'M' => (0..=1020).contains(&number) && number % 4 == 0,
        'N' => (0..32).contains(&number),
        _ => (-508..=508).contains(&number) && number % 4 == 0,
    }
}

/// The registers that a value of type `ty`, which is otherwise kept in class `own`, may be given.
pub fn class_for(constraint: &Constraint, ty: Type, own: Class, target: &Target) -> Option<Class> {
    use Class::*;
    let by_size = |single, double, quad| match ty.bits() {
        ..=32 => single,
        33..=64 => double,
        _ => quad,
    };
    let class = match fixed_register(constraint).map(PReg::kind) {
        Some(RegKind::Core) => Core,
        Some(RegKind::Single) => Single,
        Some(RegKind::Double) => Double,
        Some(RegKind::Quad) => Quad,
        None if own != Core && constraint.allows("wXg") => own,
        None if constraint.allows("rXg") => Core,
        None if constraint.allows("l") && target.is_thumb() => CoreLow,
        None if constraint.allows("l") => Core,
        None if constraint.allows("h") && target.is_thumb() => CoreHigh,
        None if constraint.allows("w") => by_size(Single, Double, Quad),
        None if constraint.allows("t") => by_size(Single, DoubleLow, QuadLow),
        None if constraint.allows("x") => by_size(SingleLow, DoubleLowest, QuadLowest),
        None => return None,
    };
    let suits = match class.kind() {
        RegKind::Core => ty.bits() <= 64,
        RegKind::Quad if own != Quad => false,
        kind => target.has(Features::VFP2) && ty.bits().max(32) == 8 * kind.bytes(),
    };
    suits.then_some(class)
}

/// The registers that the clobbers name, of those that the target has.
pub fn clobbered_registers(constraints: &[Constraint], target: &Target) -> RegSet {
    let clobbers = constraints.iter().filter(|it| it.direction == Direction::Clobber);
    let named =
        clobbers.filter_map(fixed_register).filter(|&reg| reg != PReg::SP && reg != PReg::PC);
    let mut set = named.fold(RegSet::EMPTY, |set, reg| set | reg.units());
    if !target.has(Features::VFP2) {
        set &= !RegSet::VFP;
    } else if !target.has(Features::D32) {
        set &= !RegSet::UPPER_VFP;
    }
    set
}

/// The registers that are spoken for while the assembly reads its inputs, and while it writes its outputs.
#[derive(Clone, Copy, Default)]
pub struct Reserved {
    read: RegSet,
    written: RegSet,
}

impl Reserved {
    pub fn reserve(&mut self, regs: RegSet, role: Role) {
        if role != Role::Def {
            self.read |= regs;
        }
        if role != Role::Use {
            self.written |= regs;
        }
    }

    pub fn all(self) -> RegSet {
        self.read | self.written
    }

    /// The first register of a free pair of `class`, as A32's `ldrd` and `ldrexd` want it: an even
    /// one and the next. A statement that `is_crowded` lets an input share with an output that is not
    /// early-clobbered. Any other does so only as a last resort, which forgives a missing `&`.
    pub fn free_pair(
        self,
        class: Class,
        role: Role,
        is_crowded: bool,
        target: &Target,
    ) -> Option<PReg> {
        let conflicting = match role {
            Role::Use => self.read,
            Role::Def => self.written,
            _ => self.all(),
        };
        let mut barred =
            !if class == Class::Core && target.is_thumb1() { RegSet::LOW } else { class.units() };
        if target.has(Features::RESERVE_R9) {
            barred |= PReg::r(9).units();
        }
        // Those that a frame may need as its pointers come last. Thumb's `ldrd` takes any two.
        let firsts: &[u32] =
            if target.is_thumb() { &[0, 2, 4, 8, 10] } else { &[0, 2, 4, 8, 6, 10] };
        let outside = |taken: RegSet| {
            let is_free = |&&first: &&u32| (RegSet::core(3 << first) & (taken | barred)).is_empty();
            firsts.iter().find(is_free).map(|&first| PReg::r(first))
        };
        let unshared = if is_crowded { None } else { outside(self.all()) };
        unshared.or_else(|| outside(conflicting))
    }
}
