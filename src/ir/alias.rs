//! Alias classes: which accesses a front end promises never to touch the same memory.

/// A node in a tree of classes. Two accesses can touch the same memory only if the class of one is
/// that of the other, or an ancestor of it. C's types form such a tree: `char` is the root, `int` a
/// child of it, and each `int` field of a structure a child of `int`.
///
/// A class is its path from the root, with a small hash for each step, so it needs no table and
/// means the same in every function. If two siblings hash alike, they merely count as aliasing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AliasClass(u64);

/// The tree that a class is in. Nothing is known between the classes of two trees.
#[derive(Clone, Copy, Debug)]
pub enum AliasTree {
    C = 1,
    Cxx,
    Builder,
}

const TREE_BITS: u32 = 4;
const STEP_BITS: u32 = 12;
const STEPS: u32 = (u64::BITS - TREE_BITS) / STEP_BITS;

impl AliasClass {
    /// That of an access that may touch anything.
    pub const ANY: Self = Self(0);

    /// That of the size of a built function's checked region, which can be read anywhere in the
    /// function. It is none of those that users can name.
    pub const REGION_SIZE: Self = Self::of_builder(u8::MAX as u32 + 1);

    pub const fn root(tree: AliasTree) -> Self {
        Self(tree as u64)
    }

    /// Class `number` of a built function. Those below 4,095 are all distinct.
    pub const fn of_builder(number: u32) -> Self {
        Self::root(AliasTree::Builder).child(number as u64)
    }

    /// The child that `key` names. Past the greatest depth, a class stands for all below it.
    pub const fn child(self, key: u64) -> Self {
        if self.0 == 0 || self.depth() == STEPS {
            return self;
        }
        let step = 1 + key % ((1 << STEP_BITS) - 1);
        Self(self.0 | step << (TREE_BITS + self.depth() * STEP_BITS))
    }

    const fn depth(self) -> u32 {
        (u64::BITS - (self.0 >> TREE_BITS).leading_zeros()).div_ceil(STEP_BITS)
    }

    #[inline]
    pub fn may_alias(self, other: Self) -> bool {
        let agreed_bits = (self.0 ^ other.0).trailing_zeros();
        agreed_bits < TREE_BITS
            || agreed_bits >= TREE_BITS + self.depth().min(other.depth()) * STEP_BITS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ancestors_and_strangers_alias() {
        let char = AliasClass::root(AliasTree::C);
        let (int, float) = (char.child(1), char.child(2));
        let (x, y) = (int.child(10), int.child(11));
        let foreign = AliasClass::of_builder(2);
        for (a, b) in [(x, x), (x, int), (x, char), (x, AliasClass::ANY), (int, foreign)] {
            assert!(a.may_alias(b) && b.may_alias(a));
        }
        for (a, b) in [(x, y), (x, float), (int, float)] {
            assert!(!a.may_alias(b) && !b.may_alias(a));
        }
        let deep = |last| (0..9).fold(x, |class, _| class.child(4094)).child(last);
        assert!(deep(1).may_alias(deep(2)) && deep(1).may_alias(x) && !deep(1).may_alias(y));
    }
}
