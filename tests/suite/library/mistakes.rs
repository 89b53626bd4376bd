//! Each mistake is an error that names its place.

use std::path::Path;
use std::sync::atomic::Ordering;

use armlet::*;
use libtest_mimic::Trial;
use testbed::{Result, ensure};

use super::{expect_error, module_with};

pub fn trials() -> Vec<Trial> {
    crate::trials![
        in_instructions,
        in_the_graph,
        in_the_module,
        with_stale_handles,
        name_the_calling_line
    ]
}

type Body = fn(&mut Builder<'_>, Value);

fn expect_errors(cases: &[(&str, Body)]) -> Result<()> {
    cases.iter().try_for_each(|(expected, body)| {
        let outcome = module_with(|b| {
            let x = b.param(0);
            body(b, x);
            // It must print, however broken it is.
            assert!(b.to_string().contains("@0 is `f`"));
        });
        expect_error(outcome, expected)
    })
}

fn in_instructions(_: &Path) -> Result<()> {
    expect_errors(&[
        ("no parameter 2", |b, _| _ = b.param(2)),
        ("Div does not apply to i32", |b, x| _ = b.binary(Binary::Div, x, x)),
        ("Less does not apply to i32", |b, x| _ = b.compare(Condition::Less, x, x)),
        ("256 does not fit in i8", |b, _| _ = b.constant(Type::I8, 256)),
        ("expected i32, but 0.5 is a float", |b, x| _ = b.add(x, 0.5)),
        ("1e300 does not fit in f32", |b, _| _ = b.constant(Type::F32, 1e300)),
        ("nothing gives this number a type", |b, _| _ = b.add(1, 2)),
        ("Truncate cannot turn i32 into i64", |b, x| _ = b.cast(Cast::Truncate, x, Type::I64)),
        ("expected i1, but v0 is i32", |b, x| _ = b.select(x, x, x)),
        ("i32 has no lane 0", |b, x| _ = b.extract_lane(x, 0)),
        ("is no shuffle", |b, x| _ = b.shuffle(x, x, &[0, 1])),
        ("is no vector of 1 lanes", |b, x| _ = b.vector(Type::I32X2, &[x])),
        ("i1 has no form in memory", |b, x| _ = b.load(Type::BOOL, x, 0)),
        ("the ordering Acquire", |b, x| b.store_with(x, x, 0, Access::atomic(Ordering::Acquire))),
        ("the alignment 3", |b, _| _ = b.stack_slot(4, 3)),
        ("not variadic", |b, _| _ = b.variadic_arguments()),
        ("expected 1 results, but got 0", |b, _| b.ret(&[])),
        ("v0 has no result 1", |b, x| _ = b.result(x, 1)),
        ("expected 0 arguments, but got 1", |b, x| {
            _ = b.call_indirect(&Signature::new(&[], &[]), x, &[x])
        }),
        ("argument 0: expected f32", |b, x| {
            _ = b.call_indirect(&Signature::new(&[Type::F32], &[]), x, &[x])
        }),
        ("results differ", |b, x| b.tail_call_indirect(&Signature::new(&[], &[]), x, &[])),
        ("tail", |b, x| {
            b.tail_call_indirect(&Signature::new(&[Type::I32; 9], &[Type::I32]), x, &[x; 9])
        }),
        ("a call that has no result", |b, x| {
            let nothing = b.call_indirect(&Signature::new(&[], &[]), x, &[]);
            b.ret(&[nothing]);
        }),
    ])
}

/// Ends the entry block with a branch, and enters its first side.
fn fork(b: &mut Builder<'_>, x: Value) -> (Block, Block) {
    let (side, join, is_zero) = (b.block(), b.block(), b.compare(Condition::Equal, x, 0));
    b.branch(is_zero, side, join);
    b.enter(side);
    (side, join)
}

fn finish_at(b: &mut Builder<'_>, join: Block, result: Value) {
    b.jump(join);
    b.enter(join);
    b.ret(&[result]);
}

fn in_the_graph(_: &Path) -> Result<()> {
    expect_errors(&[
        ("block0 is unfinished", |_, _| {}),
        ("nothing may lead to the entry block", |b, _| b.jump(b.current_block())),
        ("block0: `add`: the block has been ended", |b, x| {
            b.ret(&[x]);
            b.add(x, x);
        }),
        ("block2 is unfinished", |b, x| {
            fork(b, x);
            b.ret(&[x]);
        }),
        ("block1 has been filled already", |b, x| {
            let (side, join) = fork(b, x);
            b.jump(join);
            b.enter(side);
        }),
        ("two cases for -1", |b, x| {
            let to = b.block();
            b.switch(x, &[(-1, to), (0xffff_ffff, to)], to);
        }),
        ("does not dominate its use in block2", |b, x| {
            let (_, join) = fork(b, x);
            let double = b.add(x, x);
            finish_at(b, join, double);
        }),
        ("has no entry for block0", |b, x| {
            let (side, join) = fork(b, x);
            let phi = b.phi(join, Type::I32);
            b.add_incoming(phi, side, 1);
            finish_at(b, join, phi);
        }),
        ("a variable cannot be read in block0", |b, x| {
            let (entry, variable) = (b.current_block(), b.variable(Type::I32));
            let (_, join) = fork(b, x);
            let phi = b.phi(join, Type::I32);
            b.add_incoming(phi, entry, variable);
        }),
        ("has two entries for block1", |b, x| {
            let (side, join) = fork(b, x);
            let phi = b.phi(join, Type::I32);
            (1..3).for_each(|number| b.add_incoming(phi, side, number));
            finish_at(b, join, phi);
        }),
        ("has an entry, but no edge, from block2", |b, x| {
            let (_, join) = fork(b, x);
            let phi = b.phi(join, Type::I32);
            b.add_incoming(phi, join, 1);
            finish_at(b, join, phi);
        }),
    ])
}

fn in_the_module(_: &Path) -> Result<()> {
    let mut module = module_with(|b| b.trap(0))?;
    let (f, void) = (module.symbol("f").expect("it was declared"), Signature::new(&[], &[]));
    let word = module.define_data("word", Data::zeroed(6))?;
    expect_error(Compiler::new().build(&mut module, f), "`f` has a body already")?;
    expect_error(Compiler::new().build(&mut module, word), "`word` is not a function")?;
    expect_error(module.import_data("word"), "`word` is declared already")?;
    expect_error(module.import_data("a\0b"), "cannot be the name")?;
    expect_error(module.import_function("g", &Signature::new(&[Type::I8], &[])), "extend it")?;
    expect_error(module.write_address(word, 4, f, 0), "no word at offset 4")?;
    ensure!(module.import_function("g", &void)? == module.import_function("g", &void)?);
    let g = module.import_function("g", &void)?;
    expect_error(module.make_private(g), "is an import")?;
    expect_error(module.import_function("g", &void.clone().variadic()), "declared already")?;

    let h = module.declare_function("h", &void)?;
    let mut compiler = Compiler::new();
    expect_error(compiler.build(&mut module, h)?.finish(), "unfinished")?;
    expect_error(module.to_object(), "`h` is declared, but has no body")?;
    let mut b = compiler.build(&mut module, h)?;
    b.ret(&[]);
    b.finish()?;
    ensure!(module.to_flat()?.map().address("h").is_some());

    let variadic = module.declare_function("variadic", &void.variadic())?;
    let mut b = compiler.build(&mut module, variadic)?;
    b.tail_call(h, &[]);
    expect_error(b.finish(), "a tail call from a variadic function")?;

    let (mut outer, mut other) = (compiler.build(&mut module, variadic)?, Compiler::new());
    let mut inner = other.build(outer.module(), variadic)?;
    inner.ret(&[]);
    inner.finish()?;
    outer.ret(&[]);
    expect_error(outer.finish(), "`variadic` has a body already")
}

fn with_stale_handles(_: &Path) -> Result<()> {
    let mut kept = None;
    let first = module_with(|b| {
        kept = Some((b.param(0), b.block(), b.variable(Type::I32)));
        b.trap(0);
    })?;
    let ((value, block, variable), symbol) = kept.zip(first.symbol("f")).expect("both were made");
    expect_error(module_with(|b| b.ret(&[value])), "v0 belongs to another function")?;
    expect_error(module_with(|b| b.jump(block)), "block1 belongs to another function")?;
    expect_error(module_with(|b| b.set(variable, 1)), "var0 belongs to another function")?;
    expect_error(module_with(|b| _ = b.address(symbol)), "@0 belongs to another module")?;
    expect_error(module_with(|b| *b.module() = Module::new(Target::default())), "was replaced")
}

fn name_the_calling_line(_: &Path) -> Result<()> {
    let mut line = 0;
    let outcome = module_with(|b| {
        b.set_position(77);
        (line, _) = (line!(), b.param(9));
        b.ret(&[]);
    });
    expect_error(
        outcome,
        &format!("{}:{line}: in function `f`: block0, position 77: `param`", file!()),
    )
}
