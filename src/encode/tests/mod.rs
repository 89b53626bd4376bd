//! The encoder against LLVM's assembler, which must turn our text into our bytes.

mod rows;
mod streams;

use object::{Object, ObjectSection};

use super::{Code, Context, Encoded, Listing};
use crate::ir::{Place, SymbolId};
use crate::machine::{Function, Inst, Label};
use crate::target::Target;

pub(crate) use rows::{CORES, samples};

/// A target, as both we and llvm-mc name it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Core {
    triple: &'static str,
    features: &'static str,
}

impl Core {
    pub(crate) fn target(self) -> Target {
        Target::new(self.triple, "", self.features).unwrap()
    }

    fn function(self, stream: Vec<Inst>) -> Function {
        let mut function = Function { stream, ..Function::default() };
        function.attributes.target = self.target();
        function
    }

    /// The `.text` that llvm-mc makes of `text`.
    pub(crate) fn assemble(self, text: &[u8]) -> Vec<u8> {
        let folder = testbed::scratch().unwrap();
        let (source, object) = (folder.path().join("a.s"), folder.path().join("a.o"));
        std::fs::write(&source, text).unwrap();
        let mut command = testbed::llvm("llvm-mc");
        command.args(["-filetype=obj", "--no-warn", "-triple", self.triple]);
        command.arg(format!("-mattr={}", self.features)).arg(source).arg("-o").arg(&object);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{self:?}: {}", String::from_utf8_lossy(&output.stderr));
        let bytes = std::fs::read(object).unwrap();
        let file = object::read::elf::ElfFile32::<object::Endianness>::parse(&*bytes).unwrap();
        file.section_by_name(".text").unwrap().data().unwrap().to_vec()
    }

    /// Checks that the text of `function` gives its bytes, and returns both.
    fn check(self, function: &Function) -> (String, Code, Encoded) {
        let (mut context, mut code, mut text) = (Context::default(), Code::default(), Vec::new());
        super::print(&mut context, function, SymbolId(0), &mut Numbered, &mut text).unwrap();
        let encoded = super::encode(&mut context, function, SymbolId(0), &mut code).unwrap();
        let theirs = self.assemble(&text);
        let mut faults = Vec::new();
        for (inst, ends) in function.stream.iter().zip(context.instruction_offsets().windows(2)) {
            let range = ends[0] as usize..ends[1] as usize;
            let (ours, theirs) = (&code.bytes.as_slice()[range.clone()], theirs.get(range));
            if Some(ours) != theirs && faults.len() < 200 {
                faults.push(format!("{}: {ours:02x?}, not {theirs:02x?}", function.describe(inst)));
            }
        }
        assert!(faults.is_empty(), "{self:?}:\n{}", faults.join("\n"));
        assert!(*code.bytes == theirs, "{self:?}: the last pool differs");
        (String::from_utf8(text).unwrap(), code, encoded)
    }
}

struct Numbered;

impl Listing for Numbered {
    fn name(&mut self, place: Place, out: &mut Vec<u8>) {
        let Place::Symbol(symbol) = place else { panic!("no test takes a block's address") };
        out.extend(format!("symbol{}", symbol.0).bytes());
    }

    fn label(&mut self, label: Label, out: &mut Vec<u8>) {
        out.extend(format!(".L{}", label.0).bytes());
    }
}
