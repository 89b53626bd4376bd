//! What a language's run time builds on: the pinned register, traps, limits, frames and forks.

use std::path::Path;

use armlet::*;
use libtest_mimic::Trial;
use testbed::{Result, ensure};

use super::promises::{define, expect_output};
use super::{expect_error, module_with};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        the_stack_limit_holds_for_any_frame,
        any_function_can_tail_call_any_other,
        only_implied_checks_are_removed,
        checks_share_a_branch_unless_they_are_told_apart,
        a_map_finds_callers_and_survives_export,
        forks_give_the_same_bytes,
        misuse_is_reported,
    ]
}

const WORD: [Type; 1] = [Type::I32];

/// Each function recurses for ever. The handler says how far past the limit the stack was written.
fn the_stack_limit_holds_for_any_frame(folder: &Path) -> Result<()> {
    let main = r#"
        #include <setjmp.h>
        void enter(char **, int);
        static jmp_buf back;
        static char *limit;
        void handler(unsigned code, unsigned pc, char *sp) {
            printf("%u %d ", code, sp >= limit - 512 && sp < limit + 70000);
            longjmp(back, 1);
        }
        int main(void) {
            limit = (char *)__builtin_frame_address(0) - 300000;
            for (volatile int n = 0; n < 4; n++)
                if (!setjmp(back)) enter(&limit, n);
        }"#;
    expect_output(folder, main, &"700 1 ".repeat(4), |module| {
        let nothing = Signature::new(&[], &[]);
        let handler = module.import_function("handler", &nothing)?;
        module.set_trap_handler(handler)?;
        let mut functions = Vec::new();
        for size in [4, 200, 3000, 66_000] {
            let name = format!("frame{size}");
            functions.push(define(module, &name, &nothing, |b| {
                b.limit_stack(0, 700);
                let (slot, own) = (b.stack_slot(size, 4), b.module().symbol(&name));
                b.store_with(slot, slot, 0, Access::ALIGNED.volatile());
                b.call(own.expect("it is declared"), &[]);
                Vec::new()
            })?);
        }
        define(module, "enter", &Signature::new(&[Type::PTR, Type::I32], &[]), |b| {
            let (state, choice) = (b.param(0), b.param(1));
            let mut callee = b.address(functions[0]);
            for (n, &function) in (0..).zip(&functions) {
                let (is_chosen, address) =
                    (b.compare(Condition::Equal, choice, n), b.address(function));
                callee = b.select(is_chosen, address, callee);
            }
            let old = b.swap_pinned(state);
            b.call_indirect(&nothing, callee, &[]);
            b.swap_pinned(old);
            Vec::new()
        })
        .map(drop)
    })
}

/// Four million calls would overflow the stack, if it grew.
fn any_function_can_tail_call_any_other(folder: &Path) -> Result<()> {
    let main = r#"int run(int); int main(void) { printf("%d", run(2000000)); }"#;
    expect_output(folder, main, "36", |module| {
        let many = Signature::new(&[Type::I32; 9], &WORD);
        let room = many.argument_bytes() as u16;
        let (few, many) =
            (Signature::new(&WORD, &WORD).reserving_stack(room), many.reserving_stack(room));
        let (spread, mut compiler) = (module.declare_function("spread", &few)?, Compiler::new());
        let gather = define(module, "gather", &many, |b| {
            let (count, again, done) = (b.param(0), b.block(), b.block());
            let goes_on = b.compare(Condition::NotEqual, count, 0);
            b.branch(goes_on, again, done);
            b.enter(again);
            let fewer = b.sub(count, 1);
            b.tail_call(spread, &[fewer]);
            b.enter(done);
            vec![(1..9).fold(count, |sum, n| {
                let term = b.param(n);
                b.add(sum, term)
            })]
        })?;
        let mut b = compiler.build(module, spread)?;
        let count = b.param(0);
        let args: Vec<_> = (0..9).map(|n| b.add(count, n)).collect();
        b.tail_call(gather, &args);
        b.finish()?;
        define(module, "run", &Signature::new(&WORD, &WORD), |b| {
            let count = b.param(0);
            vec![b.call(spread, &[count])]
        })
        .map(drop)
    })
}

fn only_implied_checks_are_removed(_: &Path) -> Result<()> {
    type Body = fn(&mut Builder<'_>, Value, Value);
    fn check_at(b: &mut Builder<'_>, base: Value, offset: i32) {
        let index = b.add(base, offset);
        b.check_bounds(index, 4);
    }
    fn stepping(b: &mut Builder<'_>, x: Value, y: Value, step: i32) {
        let (pointer, again, done) = (b.variable(Type::I32), b.block(), b.block());
        b.check_bounds(x, 4);
        b.set(pointer, x);
        b.jump(again);
        b.enter(again);
        b.check_bounds(pointer, 4);
        let (next, goes_on) = (b.add(pointer, step), b.compare(Condition::NotEqual, pointer, y));
        b.set(pointer, next);
        b.branch(goes_on, again, done);
        b.enter(done);
    }
    // How many checks stay with no guard, and with one of 256 bytes.
    let cases: [(&str, [usize; 2], Body); 10] = [
        ("the last word", [0, 0], |b, _, _| b.check_bounds(1020, 4)),
        ("a byte further", [1, 0], |b, _, _| b.check_bounds(1021, 4)),
        ("past the guard", [1, 1], |b, _, _| b.check_bounds(1277, 4)),
        ("repeated", [1, 1], |b, x, _| [0, 0].into_iter().for_each(|at| check_at(b, x, at))),
        ("merged", [1, 1], |b, x, _| [0, 256].into_iter().for_each(|at| check_at(b, x, at))),
        ("further", [1, 2], |b, x, _| [0, 257].into_iter().for_each(|at| check_at(b, x, at))),
        ("before", [2, 2], |b, x, _| [0, -1].into_iter().for_each(|at| check_at(b, x, at))),
        ("after a store", [2, 1], |b, x, y| {
            check_at(b, x, 0);
            b.store(x, y, 0);
            check_at(b, x, 4);
        }),
        ("upwards", [2, 1], |b, x, y| stepping(b, x, y, 4)),
        ("downwards", [2, 2], |b, x, y| stepping(b, x, y, -4)),
    ];
    for (name, counts, body) in cases {
        for (bounds, count) in
            [Bounds::fixed(1024), Bounds::guarded(1024, 256)].into_iter().zip(counts)
        {
            let module = module_with(|b| {
                let (x, y) = (b.param(0), b.param(1));
                b.set_bounds(bounds, 1);
                body(b, x, y);
                b.ret(&[x]);
            })?;
            let found: usize = count_checks(&module)?.iter().sum();
            ensure!(found == count, "{name} keeps {found} checks within {bounds:?}");
        }
    }
    Ok(())
}

/// The branches to the one trap of some A32 code, and the comparisons that are chained to another.
fn count_checks(module: &Module) -> Result<[usize; 2]> {
    let flat = module.to_flat()?;
    let trap = flat.map().traps().next().map_or(0, |trap| trap.address as usize);
    let (words, _) = flat.bytes(Segment::Text).as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word) as usize);
    let is_branch = |&(at, word): &(usize, usize)| {
        word >> 24 & 15 == 10 && at + 8 + (word & 0xff_ffff) * 4 == trap
    };
    let is_chained = |word: &usize| word >> 28 != 14 && word & 0x0df0_f000 == 0x0150_0000;
    let branches = (0..).step_by(4).zip(words.clone()).filter(is_branch).count();
    Ok([branches, words.filter(is_chained).count()])
}

fn checks_share_a_branch_unless_they_are_told_apart(_: &Path) -> Result<()> {
    for (has_positions, counts) in [(false, [1, 2]), (true, [3, 0])] {
        let module = module_with(|b| {
            let (base, mut index) = (b.param(0), b.param(1));
            b.set_bounds(Bounds::fixed(1024), 1);
            for position in 0..3 {
                if has_positions {
                    b.set_position(position);
                }
                b.check_bounds(index, 4);
                let address = b.add(base, index);
                index = b.load(Type::I32, address, 0);
            }
            b.ret(&[index]);
        })?;
        let traps = module.to_flat()?.map().traps().len();
        let [branches, chained] = count_checks(&module)?;
        ensure!([branches * traps, chained] == counts, "{branches} branches to {traps} traps");
    }
    Ok(())
}

fn a_map_finds_callers_and_survives_export(_: &Path) -> Result<()> {
    let mut module = Module::new(Target::default());
    module.record_frames();
    let signature = Signature::new(&WORD, &[]);
    let leaf = define(&mut module, "leaf", &signature, |b| {
        b.set_position(5);
        b.trap(1);
        Vec::new()
    })?;
    define(&mut module, "outer", &signature, |b| {
        let slot = b.stack_slot(40, 8);
        b.call(leaf, &[slot]);
        b.trap(2);
        Vec::new()
    })?;
    let mut flat = module.to_flat()?;
    flat.place(0x1000, 0x2000, |_| None)?;
    let bytes = flat.map().to_bytes();
    ensure!((0..bytes.len()).all(|end| Map::from_bytes(&bytes[..end]).is_err()));
    let map = Map::from_bytes(&bytes)?;
    let [inner, after_call] = [0, 1].map(|n| map.traps().nth(n).map_or(0, |trap| trap.address));
    ensure!(map.position(inner) == Some(5) && map.function_at(inner) == Some("leaf"));

    let outer = map.caller(Frame { pc: inner, sp: 800, lr: after_call }, |_| 0);
    ensure!(outer == Some(Frame { pc: after_call - 2, sp: 800, lr: 0 }), "{outer:?}");
    let host = outer.and_then(|outer| map.caller(outer, |at| if at == 844 { 0x9002 } else { 0 }));
    ensure!(host == Some(Frame { pc: 0x9000, sp: 848, lr: 0 }), "{host:?}");
    ensure!(host.and_then(|host| map.caller(host, |_| 0)).is_none());
    Ok(())
}

fn forks_give_the_same_bytes(_: &Path) -> Result<()> {
    let object = |each: usize| -> Result<Vec<u8>> {
        let mut module = Module::new(Target::default());
        let signature = Signature::new(&[], &[]);
        let functions = ["a", "b", "c", "d"].map(|name| module.declare_function(name, &signature));
        let functions = functions.into_iter().collect::<armlet::Result<Vec<_>>>()?;
        for share in functions.chunks(each) {
            let (mut fork, mut compiler) = (module.fork(), Compiler::new());
            expect_error(fork.import_data("x"), "a fork takes only bodies")?;
            for &function in share {
                let mut b = compiler.build(&mut fork, function)?;
                b.call(functions[0], &[]);
                b.ret(&[]);
                b.finish()?;
            }
            module.join(fork)?;
        }
        expect_error(module.join(Module::new(Target::default()).fork()), "not a fork of this")?;
        Ok(module.to_object()?)
    };
    ensure!(object(4)? == object(1)?);
    Ok(())
}

fn misuse_is_reported(_: &Path) -> Result<()> {
    expect_error(module_with(|b| _ = b.pinned()), "the target has no pinned register")?;
    expect_error(module_with(|b| b.check_bounds(0, 4)), "`set_bounds` must come first")?;
    let mut module = Module::new(Target::default().with_pinned_register());
    let outcome = define(&mut module, "f", &Signature::new(&[], &[]), |b| {
        let state = b.pinned();
        b.swap_pinned(state);
        Vec::new()
    });
    ensure!(outcome.is_err_and(|error| error.to_string().contains("both swaps")));
    Ok(())
}
