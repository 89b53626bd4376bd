//! A C header for a compiled module, with a typed function for each that it imports or exports.

use std::collections::HashSet;
use std::fmt::Write;

use super::types::{ExportType, ExternType, FuncType, ImportType, ValType};

/// Its functions come from `armlet_wasi_resolve`.
const WASI: &str = "wasi_snapshot_preview1";

/// A module's names may hold anything, and only what this leaves of them gets into C.
pub fn identifier(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

/// The type in C, and the member of `armlet_wasm_value` that holds it.
fn in_c(ty: ValType) -> (&'static str, &'static str) {
    match ty {
        ValType::I32 => ("int32_t ", ".i32"),
        ValType::I64 => ("int64_t ", ".i64"),
        ValType::F32 => ("float ", ".f32"),
        ValType::F64 => ("double ", ".f64"),
        ValType::V128 => ("armlet_wasm_value ", ""),
        ValType::FuncRef | ValType::ExternRef => ("void *", ".ref"),
    }
}

fn numbered(types: &[ValType]) -> impl Iterator<Item = (usize, (&'static str, &'static str))> {
    types.iter().map(|&ty| in_c(ty)).enumerate()
}

/// The results are stored through pointers.
fn prototype(name: &str, first: &str, ty: &FuncType) -> String {
    let params = numbered(ty.params()).map(|(n, (ty, _))| format!(", {ty}p{n}"));
    let results = numbered(ty.results()).map(|(n, (ty, _))| format!(", {ty}*r{n}"));
    let rest: String = params.chain(results).collect();
    format!("armlet_wasm_status {name}(armlet_wasm_instance *{first}{rest})")
}

struct Header<'a> {
    module: &'a str,
    text: String,
    taken: HashSet<String>,
}

/// Appends a line. Writing to a string cannot fail.
macro_rules! add_line {
    ($header:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        _ = writeln!($header.text, "{line}");
    }};
}

pub fn write(module: &str, imports: &[ImportType], exports: &[ExportType]) -> String {
    let own = ["module", "instantiate", "resolve", "H"].map(|name| format!("{module}_{name}"));
    let mut header = Header { module, text: String::new(), taken: own.into() };
    add_line!(header, "/* The WebAssembly module `{module}`, as armlet compiled it. */");
    add_line!(header, "#ifndef {module}_H\n#define {module}_H\n\n#include \"armlet_wasm.h\"\n");
    add_line!(header, "#ifdef __cplusplus\nextern \"C\" {{\n#endif\n");
    add_line!(header, "extern const armlet_wasm_module {module}_module;");
    header.add_imports(imports);
    for (index, export) in exports.iter().enumerate() {
        if let ExternType::Func(ty) = &export.ty {
            header.add_export(index, &export.name, ty);
        }
    }
    add_line!(header, "\n#ifdef __cplusplus\n}}\n#endif\n\n#endif");
    header.text
}

impl Header<'_> {
    /// Where two names give the same identifier, the later gets a number too.
    fn fresh(&mut self, name: &str) -> String {
        let mut fresh = format!("{}_{}", self.module, identifier(name));
        while !self.taken.insert(fresh.clone()) {
            fresh += &format!("_{}", self.taken.len());
        }
        fresh
    }

    fn add_imports(&mut self, imports: &[ImportType]) {
        let (module, mut cases) = (self.module, String::new());
        for (index, import) in
            imports.iter().enumerate().filter(|(_, import)| import.module != WASI)
        {
            let ExternType::Func(ty) = &import.ty else { continue };
            let name = self.fresh(&format!("{}_{}", import.module, import.name));
            let adapter = self.fresh(&format!("import{index}"));
            let params =
                numbered(ty.params()).map(|(n, (_, member))| format!(", values[{n}]{member}"));
            let results =
                numbered(ty.results()).map(|(n, (_, member))| format!(", &values[{n}]{member}"));
            let arguments: String = params.chain(results).collect();
            add_line!(
                self,
                "\n/* An import, for the host to define. */\n{};",
                prototype(&name, "caller", ty)
            );
            add_line!(
                self,
                "static inline armlet_wasm_status {adapter}(void *context, armlet_wasm_instance *caller, \
                 armlet_wasm_value *values) {{\n    (void)context, (void)values;\n    \
                 return {name}(caller{arguments});\n}}"
            );
            cases += &format!(
                "    if (import->index == {index}) {{\n        static const armlet_wasm_function function = \
                 ARMLET_WASM_HOST_FUNCTION(\"{}\", {adapter}, 0);\n        \
                 found.object = (void *)&function;\n    }}\n",
                ty.letters()
            );
        }
        add_line!(
            self,
            "\n/* A resolver for the imports above. WASI's functions, and any memory, table or global, need \
             another. */\nstatic inline armlet_wasm_extern {module}_resolve(void *context, \
             const armlet_wasm_import *import) {{\n    armlet_wasm_extern found = {{ARMLET_WASM_FUNCTION, 0}};\n    \
             (void)context, (void)import;\n{cases}    return found;\n}}"
        );
        add_line!(
            self,
            "\nstatic inline armlet_wasm_status {module}_instantiate(armlet_wasm_store *store, \
             armlet_wasm_instance **instance) {{\n    return armlet_wasm_instantiate(store, &{module}_module, \
             {module}_resolve, 0, instance);\n}}"
        );
    }

    fn add_export(&mut self, index: usize, name: &str, ty: &FuncType) {
        let (name, count) = (self.fresh(name), ty.params().len().max(ty.results().len()).max(1));
        add_line!(self, "\nstatic inline {} {{", prototype(&name, "instance", ty));
        add_line!(self, "    armlet_wasm_value values[{count}];");
        for (n, (_, member)) in numbered(ty.params()) {
            add_line!(self, "    values[{n}]{member} = p{n};");
        }
        add_line!(
            self,
            "    const void *function = armlet_wasm_export_at(instance, {index}).object;"
        );
        add_line!(
            self,
            "    armlet_wasm_status status = armlet_wasm_call((const armlet_wasm_function *)function, values);"
        );
        for (n, (_, member)) in numbered(ty.results()) {
            add_line!(self, "    if (status == ARMLET_WASM_OK) *r{n} = values[{n}]{member};");
        }
        add_line!(self, "    return status;\n}}");
    }
}
