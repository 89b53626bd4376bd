//! Type-based alias analysis: turns a `!tbaa` tag into an [`AliasClass`].
//!
//! A tag is `(base type, access type, offset)`, and a type is its name and then pairs of a member's
//! type and offset. A scalar's one member is its parent. So the offset picks out one path from the
//! base type to the root, and that path, read backwards, is the class.

use crate::ir::{AliasClass, AliasTree};

/// No structure is nested this deep, but metadata can have cycles.
const MAX_DEPTH: usize = 32;

/// An operand of a node. `N` is how a reader names nodes.
pub enum Operand<N> {
    /// The [`hash`] of a string.
    Name(u64),
    Number(u64),
    Node(N),
}

/// FNV-1a, which gives the same on every host.
pub const fn hash(name: &[u8]) -> u64 {
    let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while at < name.len() {
        hash = (hash ^ name[at] as u64).wrapping_mul(0x0100_0000_01b3);
        at += 1;
    }
    hash
}

/// A tag in any other form than clang's promises nothing.
pub fn class_of<N: Copy + PartialEq>(
    tag: &[Operand<N>],
    operands: impl Fn(N) -> Vec<Operand<N>>,
) -> Option<AliasClass> {
    const CHAR: u64 = hash(b"omnipotent char");
    const C: u64 = hash(b"Simple C/C++ TBAA");
    const CXX: u64 = hash(b"Simple C++ TBAA");
    let &[Operand::Node(mut ty), Operand::Node(accessed), Operand::Number(mut offset), ..] = tag
    else {
        return None;
    };
    let (mut path, mut has_met_accessed) = (Vec::new(), false);
    for _ in 0..MAX_DEPTH {
        has_met_accessed |= ty == accessed;
        let node = operands(ty);
        let (&Operand::Name(name), members) = node.split_first()? else { return None };
        let tree = match (name, members) {
            (C, []) => AliasTree::C,
            (CXX, []) => AliasTree::Cxx,
            _ => {
                path.extend((name != CHAR).then_some(name.wrapping_add(offset)));
                (ty, offset) = member_at(members, offset)?;
                continue;
            }
        };
        return has_met_accessed
            .then(|| path.into_iter().rfold(AliasClass::root(tree), AliasClass::child));
    }
    None
}

/// The type of the member that holds `offset`, and the offset within it.
fn member_at<N: Copy>(members: &[Operand<N>], offset: u64) -> Option<(N, u64)> {
    members.chunks(2).rev().find_map(|member| match *member {
        [Operand::Node(ty), Operand::Number(start)] => Some((ty, offset.checked_sub(start)?)),
        _ => None,
    })
}
