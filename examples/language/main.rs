//! A small language, compiled and called in this process. Its one type is the double, and a
//! function that it does not define is taken from the C library.
//!
//! On ARM Linux: `cargo run --example language -- [--thumb] [-O0]`

mod parse;

use std::collections::HashMap;

use armlet::{Binary, Builder, Compiler, Condition, Data, Jit, Module, OptLevel, Signature, Type};
use armlet::{Value, Variable};
use parse::Form::{self, List, Name, Number};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PROGRAM: &str = "
(define (fibonacci n)
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))

; The area under one arch of the sine, by the midpoint rule.
(define (area steps)
  (set width (/ (acos -1) steps))
  (while (< i steps)
    (set sum (+ sum (* width (sin (* width (+ i 0.5))))))
    (set i (+ i 1)))
  sum)

(define (main)
  (print (fibonacci 20))
  (print (area 1000))
  (print (hypot 3 4)))
";

fn main() -> Result<()> {
    let has_flag = |flag| std::env::args().any(|argument| argument == flag);
    let jit = Jit::new()?;
    let mut module =
        Module::new(if has_flag("--thumb") { jit.target().thumb()? } else { jit.target() });
    module.set_level(if has_flag("-O0") { OptLevel::O0 } else { OptLevel::O2 });

    let mut compiler = Compiler::new();
    for form in &parse::parse(PROGRAM)? {
        define(&mut compiler, &mut module, form)?;
    }
    let code = jit.load(&module)?;
    // SAFETY: `main` was declared with this signature, and `code` outlives the call.
    let main: extern "C" fn() -> f64 =
        unsafe { code.function("main") }.ok_or("there is no main")?;
    main();
    Ok(())
}

fn doubles(count: usize) -> Signature {
    Signature::new(&vec![Type::F64; count], &[Type::F64])
}

fn define(compiler: &mut Compiler, module: &mut Module, form: &Form<'_>) -> Result<()> {
    let mistake = || format!("{form:?} is not a definition").into();
    let List(parts) = form else { return Err(mistake()) };
    let [Name("define"), List(head), body @ ..] = &parts[..] else { return Err(mistake()) };
    let [Name(name), params @ ..] = &head[..] else { return Err(mistake()) };

    let function = module.declare_function(name, &doubles(params.len()))?;
    let mut this = Translator { b: compiler.build(module, function)?, variables: HashMap::new() };
    for (n, param) in params.iter().enumerate() {
        let Name(param) = param else { return Err(mistake()) };
        let argument = this.b.param(n);
        this.assign(param, argument);
    }
    let result = this.sequence(body)?;
    this.b.ret(&[result]);
    Ok(this.b.finish()?)
}

struct Translator<'a> {
    b: Builder<'a>,
    variables: HashMap<&'a str, Variable>,
}

impl<'a> Translator<'a> {
    /// A name that has not been set is 0.
    fn variable(&mut self, name: &'a str) -> Variable {
        *self.variables.entry(name).or_insert_with(|| self.b.variable(Type::F64))
    }

    fn assign(&mut self, name: &'a str, value: Value) {
        let variable = self.variable(name);
        self.b.set(variable, value);
    }

    fn sequence(&mut self, forms: &[Form<'a>]) -> Result<Value> {
        let zero = self.b.constant(Type::F64, 0);
        forms.iter().try_fold(zero, |_, form| self.value(form))
    }

    fn value(&mut self, form: &Form<'a>) -> Result<Value> {
        let parts = match form {
            Number(number) => return Ok(self.b.constant(Type::F64, *number)),
            Name(name) => {
                let variable = self.variable(name);
                return Ok(self.b.get(variable));
            }
            List(parts) => parts,
        };
        match &parts[..] {
            [Name("set"), Name(name), value] => {
                self.value(value).inspect(|&value| self.assign(name, value))
            }
            [Name("if"), condition, yes, no] => self.choice(condition, yes, no),
            [Name("while"), condition, body @ ..] => self.repetition(condition, body),
            [Name(name), args @ ..] => {
                let args = args.iter().map(|arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
                self.apply(name, &args)
            }
            _ => Err(format!("{form:?} has no meaning").into()),
        }
    }

    fn choice(&mut self, condition: &Form<'a>, yes: &Form<'a>, no: &Form<'a>) -> Result<Value> {
        let (blocks, join) = ([self.b.block(), self.b.block()], self.b.block());
        let (condition, result) = (self.value(condition)?, self.b.variable(Type::F64));
        self.b.branch(condition, blocks[0], blocks[1]);
        for (block, form) in blocks.into_iter().zip([yes, no]) {
            self.b.enter(block);
            let value = self.value(form)?;
            self.b.set(result, value);
            self.b.jump(join);
        }
        self.b.enter(join);
        Ok(self.b.get(result))
    }

    fn repetition(&mut self, condition: &Form<'a>, body: &[Form<'a>]) -> Result<Value> {
        let (test, turn, done) = (self.b.block(), self.b.block(), self.b.block());
        self.b.jump(test);
        self.b.enter(test);
        let condition = self.value(condition)?;
        self.b.branch(condition, turn, done);
        self.b.enter(turn);
        self.sequence(body)?;
        self.b.jump(test);
        self.b.enter(done);
        self.sequence(&[])
    }

    fn apply(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let b = &mut self.b;
        Ok(match (name, args) {
            ("+", &[x, y]) => b.add(x, y),
            ("-", &[x, y]) => b.sub(x, y),
            ("*", &[x, y]) => b.mul(x, y),
            ("/", &[x, y]) => b.binary(Binary::Div, x, y),
            ("<", &[x, y]) => b.compare(Condition::Less, x, y),
            ("print", &[x]) => {
                let signature = Signature::new(&[Type::PTR], &[Type::I32]).variadic();
                let printf = b.module().import_function("printf", &signature)?;
                let format = match b.module().symbol("%g") {
                    Some(format) => format,
                    None => b.module().define_data("%g", Data::constant(b"%g\n\0"))?,
                };
                let format = b.address(format);
                b.call(printf, &[format, x]);
                x
            }
            _ => {
                let callee = match b.module().symbol(name) {
                    Some(known) => known,
                    None => b.module().import_function(name, &doubles(args.len()))?,
                };
                b.call(callee, args)
            }
        })
    }
}
