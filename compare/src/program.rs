//! The functions that are timed, as a front end's bytecode over 32-bit variables.

/// The first three are the parameters: an address and two numbers.
pub const VARIABLES: usize = 10;

#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    And,
    Xor,
}

/// Numbers name variables, but for offsets, amounts and blocks.
#[derive(Clone, Copy)]
pub enum Step {
    Arithmetic {
        op: Arithmetic,
        to: usize,
        a: usize,
        b: usize,
    },
    AddConstant {
        to: usize,
        a: usize,
        amount: i32,
    },
    Load {
        to: usize,
        offset: i32,
    },
    Store {
        from: usize,
        offset: i32,
    },
    /// Two instructions. It ends a block, and the next one starts.
    BranchIfLess {
        a: usize,
        b: usize,
        block: usize,
    },
    Return(usize),
}

pub struct Program {
    pub name: &'static str,
    pub steps: Vec<Step>,
    pub blocks: usize,
}

/// `size` instructions in `blocks` blocks, whose branches are loops and skips by turns.
pub fn program(name: &'static str, size: usize, blocks: usize) -> Program {
    use Arithmetic::*;
    let mut state = 1_u32;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as usize % bound
    };
    let mut steps: Vec<Step> =
        (3..VARIABLES).map(|to| Step::Load { to, offset: 4 * to as i32 }).collect();
    let count = size - steps.len() - 2 * (blocks - 1) - 1;
    let (mut last, mut block) = (1, 0);
    for n in 0..count {
        // Each step uses the result of the one before, so that little is dead.
        let (to, other, offset) =
            (1 + below(VARIABLES - 1), 1 + below(VARIABLES - 1), 4 * below(60) as i32);
        if n == (block + 1) * count / blocks {
            let target = if block % 2 == 1 { block } else { (block + 2).min(blocks - 1) };
            steps.push(Step::BranchIfLess { a: last, b: other, block: target });
            block += 1;
        }
        steps.push(match below(10) {
            0 if to != last => Step::Load { to, offset },
            0 | 1 => Step::Store { from: last, offset },
            2 | 3 => Step::AddConstant { to, a: last, amount: offset + 1 },
            _ => Step::Arithmetic {
                op: [Add, Add, Sub, Mul, And, Xor][below(6)],
                to,
                a: last,
                b: other,
            },
        });
        if let Some(Step::Arithmetic { to, .. } | Step::AddConstant { to, .. }) = steps.last() {
            last = *to;
        }
    }
    steps.push(Step::Return(last));
    Program { name, steps, blocks }
}
