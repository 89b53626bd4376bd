//! What a naive front end builds compiles to the same bytes as what a careful one does.

use std::path::Path;

use armlet::{Binary, Builder, Cast, Condition, Segment, Type, Value};
use libtest_mimic::Trial;
use testbed::{Result, ensure};

const I32: Type = Type::I32;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        constants_and_identities,
        dead_branches,
        subexpressions,
        slots,
        invariants_and_dead_phis
    ]
}

trait Body: FnOnce(&mut Builder<'_>, Value, Value) -> Value {}
impl<F: FnOnce(&mut Builder<'_>, Value, Value) -> Value> Body for F {}

fn code(body: impl Body) -> Result<Vec<u8>> {
    let module = super::module_with(|b| {
        let (x, y) = (b.param(0), b.param(1));
        let result = body(b, x, y);
        b.ret(&[result]);
    })?;
    Ok(module.to_flat()?.bytes(Segment::Text).to_vec())
}

fn alike(naive: impl Body, careful: impl Body) -> Result<()> {
    let (naive, careful) = (code(naive)?, code(careful)?);
    ensure!(naive == careful, "naive:   {naive:02x?}\ncareful: {careful:02x?}");
    Ok(())
}

fn constants_and_identities(_: &Path) -> Result<()> {
    alike(
        |b, x, y| {
            let (six, nothing) = (b.constant(I32, 6), b.binary(Binary::Xor, y, y));
            let (answer, x) = (b.mul(six, 7), b.add(nothing, x));
            let sum = b.add(answer, x);
            b.sub(sum, 2)
        },
        |b, x, _| b.add(x, 40),
    )
}

fn dead_branches(_: &Path) -> Result<()> {
    alike(
        |b, x, y| {
            let (result, dead, join) = (b.variable(I32), b.block(), b.block());
            let half = b.constant(Type::F64, 0.5);
            let is_large = b.compare(Condition::Greater, half, 1);
            let flag = b.cast(Cast::ZeroExtend, is_large, I32);
            b.set(result, y);
            b.switch(flag, &[(1, dead)], join);
            b.enter(dead);
            b.store(x, y, 0);
            b.set(result, x);
            b.jump(join);
            b.enter(join);
            b.get(result)
        },
        |_, _, y| y,
    )
}

fn subexpressions(_: &Path) -> Result<()> {
    alike(
        |b, x, y| {
            let [first, second] = [(x, y), (y, x)].map(|(p, q)| {
                let address = b.binary(Binary::Xor, p, q);
                b.load(I32, address, 8)
            });
            b.mul(first, second)
        },
        |b, x, y| {
            let address = b.binary(Binary::Xor, x, y);
            let word = b.load(I32, address, 8);
            b.mul(word, word)
        },
    )
}

/// Repeats `turn` until it gives 0.
fn repeat(b: &mut Builder<'_>, turn: impl FnOnce(&mut Builder<'_>) -> Value) {
    let (again, done) = (b.block(), b.block());
    b.jump(again);
    b.enter(again);
    let left = turn(b);
    let goes_on = b.compare(Condition::NotEqual, left, 0);
    b.branch(goes_on, again, done);
    b.enter(done);
}

fn slots(_: &Path) -> Result<()> {
    alike(
        |b, x, _| {
            let record = b.stack_slot(8, 4);
            let field = b.add(record, 4);
            b.store(x, field, 0);
            repeat(b, |b| {
                let node = b.load(I32, record, 4);
                let next = b.load(I32, node, 0);
                b.store(node, record, 0);
                b.store(next, field, 0);
                next
            });
            b.load(I32, record, 0)
        },
        |b, x, _| {
            let (cursor, mut last) = (b.variable(I32), x);
            b.set(cursor, x);
            repeat(b, |b| {
                last = b.get(cursor);
                let next = b.load(I32, last, 0);
                b.set(cursor, next);
                next
            });
            last
        },
    )
}

fn invariants_and_dead_phis(_: &Path) -> Result<()> {
    let body = |is_naive: bool| {
        move |b: &mut Builder<'_>, x, y| {
            let step = |b: &mut Builder<'_>| {
                let word = b.load(I32, y, 0);
                b.mul(word, word)
            };
            let (left, turns, early) =
                (b.variable(I32), b.variable(I32), (!is_naive).then(|| step(b)));
            b.set(left, x);
            repeat(b, |b| {
                if is_naive {
                    let more = b.add(turns, 1);
                    b.set(turns, more);
                }
                let step = early.unwrap_or_else(|| step(b));
                let next = b.sub(left, step);
                b.set(left, next);
                next
            });
            x
        }
    };
    alike(body(true), body(false))
}
