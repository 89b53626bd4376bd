//! Makes a failing program small enough to read, by random cuts that keep it defined.

use std::time::{Duration, Instant};

use armlet::Binary;

use super::generate::Random;
use super::model::*;

/// Programs that never end make each round slow.
const PATIENCE: Duration = Duration::from_secs(30);

/// `first_failure` gives the position of the first program that still fails.
pub fn reduce(
    mut program: Program,
    first_failure: impl Fn(&[Program]) -> Option<usize>,
) -> Program {
    let (mut random, mut odds) = (Random(1), 3);
    let size = |program: &Program| format!("{program:?}").len();
    let start = Instant::now();
    while odds < 100 && start.elapsed() < PATIENCE {
        let mut candidates = vec![program.clone(); 16];
        for candidate in &mut candidates {
            let function =
                if random.one_in(2) { &mut candidate.main } else { &mut candidate.helper };
            Cutter { random: &mut random, odds }.function(function);
        }
        candidates.retain(|candidate| size(candidate) < size(&program));
        candidates.sort_by_cached_key(size);
        match first_failure(&candidates) {
            Some(position) => program = candidates.swap_remove(position),
            None => odds += 1 + odds / 3,
        }
    }
    program
}

struct Cutter<'a> {
    random: &'a mut Random,
    /// One in so many of the possible cuts is made.
    odds: usize,
}

impl Cutter<'_> {
    fn cuts(&mut self) -> bool {
        self.random.one_in(self.odds)
    }

    fn function(&mut self, function: &mut Function) {
        for (at, block) in function.blocks.iter_mut().enumerate() {
            block.statements.retain(|_| !self.cuts());
            for statement in &mut block.statements {
                match statement {
                    Statement::Set(_, value) => self.expression(value),
                    Statement::Store(_, args) => self.expression(&mut args[0]),
                    Statement::Rotate(locals) => locals.retain(|_| !self.cuts()),
                    Statement::Scramble => {}
                }
            }
            match &mut block.exit {
                Exit::Return(value) => self.expression(value),
                _ if self.cuts() => block.exit = Exit::Jump(at + 1),
                Exit::Branch(value, ..) | Exit::Switch(value, ..) => self.expression(value),
                Exit::Jump(_) => {}
            }
        }
    }

    fn expression(&mut self, expression: &mut Expression) {
        use Binary::*;
        let is_mask = matches!(expression.op, Op::Compare(_)) && expression.ty.lanes() > 1;
        if !is_mask && self.cuts() {
            let is_guard =
                is_float(expression.ty) && matches!(expression.op, Op::Settled | Op::Binary(Add));
            let is_like =
                |arg: &&Expression| arg.ty == expression.ty && !matches!(arg.op, Op::Compare(_));
            let operand = expression.args.iter().rfind(is_like).filter(|_| !is_guard);
            let zero = Expression { ty: expression.ty, op: Op::Constant(0), args: Vec::new() };
            *expression = operand.cloned().unwrap_or(zero);
        }
        // The last operand of these is what keeps them defined.
        let guards = match expression.op {
            Op::Load(_) | Op::Binary(DivSigned | DivUnsigned | RemSigned | RemUnsigned) => 1,
            _ => 0,
        };
        expression.args.iter_mut().rev().skip(guards).for_each(|arg| self.expression(arg));
    }
}
