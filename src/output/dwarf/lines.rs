//! Line tables, and the numbers of the files that they and the entries name.

use foldhash::HashMap;
use gimli::constants as dw;

use super::{Blob, DebugSection, Directive, Dwarf, Link, Traced};
use crate::llvm::debug::{Field, Node, NodeId};
use crate::output::words;

/// Addresses advance by halfwords.
const STEP: u32 = 2;
const LINE_BASE: i64 = -3;
const LINE_RANGE: i64 = 12;
/// How many operands each standard opcode takes.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u8 = OPERAND_COUNTS.len() as u8 + 1;

/// A directory and a name.
type Path<'a> = (&'a [u8], &'a [u8]);

/// The files of one line table.
#[derive(Default)]
pub struct Files<'a> {
    pub paths: Vec<Path<'a>>,
    first_number: u32,
    by_node: HashMap<usize, u32>,
    by_path: HashMap<Path<'a>, u32>,
}

impl<'a> Files<'a> {
    pub fn new(dwarf: &Dwarf) -> Self {
        // DWARF 5 has a file 0, but not every assembler lets `.loc` name it.
        Self { first_number: u32::from(dwarf.version < 5 || dwarf.is_text), ..Self::default() }
    }

    pub fn number(&mut self, file: Option<Node<'a>>) -> u32 {
        *self.by_node.entry(file.map_or(usize::MAX, Node::key)).or_insert_with(|| {
            let text = |field| file.map_or(&b""[..], |file| file.string(field));
            // An empty name would end a list of them.
            let filled = |field| Some(text(field)).filter(|text| !matches!(text, [] | [0, ..]));
            let name = filled(Field::Name).unwrap_or(b"<unknown>");
            let directory = filled(Field::Directory).filter(|_| name[0] != b'/');
            let path = (directory.unwrap_or_default(), name);
            *self.by_path.entry(path).or_insert_with(|| {
                self.paths.push(path);
                self.first_number + self.paths.len() as u32 - 1
            })
        })
    }
}

/// Adds the rows of `function`, as directives or to `program`.
pub(super) fn add<'a>(
    dwarf: &mut Dwarf,
    program: &mut Blob,
    files: &mut Files<'a>,
    function: &'a Traced,
) {
    let Traced { trace, traces, graph, .. } = function;
    let mut last_file: Option<(NodeId, u32)> = None;
    let rows = traces.rows[trace.rows].iter().map(|row| {
        let known = last_file.filter(|known| known.0 == row.file);
        let file = known.unwrap_or_else(|| (row.file, files.number(graph.get(row.file))));
        (row, last_file.insert(file).1)
    });
    if dwarf.is_text {
        return dwarf.directives.extend(rows.map(|(row, file)| {
            let (line, column, ends_prologue) = (row.line, row.column, row.ends_prologue);
            (trace.symbol, row.at, Directive::Line { file, line, column, ends_prologue })
        }));
    }

    program.bytes.extend([0, 5, dw::DW_LNE_set_address.0]);
    program.link(Link::Code(trace.symbol, trace.start));
    let out = &mut program.bytes;
    let with_operand = |out: &mut Vec<u8>, opcode: gimli::DwLns, operand: u32| {
        out.push(opcode.0);
        words::uleb(out, operand.into());
    };
    let (mut address, mut file, mut line, mut column) = (trace.start / STEP, 1, 1, 0);
    for (row, number) in rows {
        if std::mem::replace(&mut file, number) != number {
            with_operand(out, dw::DW_LNS_set_file, number);
        }
        if std::mem::replace(&mut column, row.column) != row.column {
            with_operand(out, dw::DW_LNS_set_column, column.into());
        }
        if row.ends_prologue {
            out.push(dw::DW_LNS_set_prologue_end.0);
        }
        let mut lines = i64::from(row.line) - i64::from(std::mem::replace(&mut line, row.line));
        if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
            out.push(dw::DW_LNS_advance_line.0);
            words::sleb(out, std::mem::take(&mut lines));
        }
        let steps = row.at / STEP - std::mem::replace(&mut address, row.at / STEP);
        let special = i64::from(FIRST_SPECIAL) + lines - LINE_BASE;
        let with_steps = u8::try_from(special + LINE_RANGE * i64::from(steps));
        if with_steps.is_err() {
            with_operand(out, dw::DW_LNS_advance_pc, steps);
        }
        out.push(with_steps.unwrap_or(special as u8));
    }
    with_operand(out, dw::DW_LNS_advance_pc, trace.end / STEP - address);
    out.extend([0, 1, dw::DW_LNE_end_sequence.0]);
}

/// Writes a unit's table, and empties `program`. `home` is where the unit was compiled.
pub(super) fn write(dwarf: &mut Dwarf, home: &[u8], files: &Files, program: &mut Blob) {
    let version = dwarf.version;
    let out = dwarf.blob(DebugSection::Lines);
    let table = out.open();
    out.number(version.into(), 2);
    if version >= 5 {
        // The sizes of an address and of a segment selector.
        out.bytes.extend([4, 0]);
    }
    let header = out.open();
    // One operation in an instruction, and every row is a statement.
    out.bytes.extend([STEP as u8, 1, 1, LINE_BASE as u8, LINE_RANGE as u8, FIRST_SPECIAL]);
    out.bytes.extend(OPERAND_COUNTS);

    let (mut directories, mut numbers) = (vec![home], HashMap::default());
    numbers.extend([(&b""[..], 0), (directories[0], 0)]);
    let mut number = |directory| {
        *numbers.entry(directory).or_insert_with(|| {
            directories.push(directory);
            directories.len() as u32 - 1
        })
    };
    let paths: Vec<_> =
        files.paths.iter().map(|&(directory, name)| (number(directory), name)).collect();
    let (path, string) = (dw::DW_LNCT_path.0 as u8, dw::DW_FORM_string.0 as u8);
    if version >= 5 {
        out.bytes.extend([1, path, string]);
        out.uleb(directories.len() as u32);
        directories.iter().for_each(|directory| out.string(directory));
        let (index, udata) = (dw::DW_LNCT_directory_index.0 as u8, dw::DW_FORM_udata.0 as u8);
        out.bytes.extend([2, path, string, index, udata]);
        out.uleb(paths.len() as u32);
        for &(directory, name) in &paths {
            out.string(name);
            out.uleb(directory);
        }
    } else {
        directories[1..].iter().for_each(|directory| out.string(directory));
        out.bytes.push(0);
        for &(directory, name) in &paths {
            out.string(name);
            out.uleb(directory);
            // Its time and size are unknown.
            out.bytes.extend([0, 0]);
        }
        out.bytes.push(0);
    }
    out.close(header);

    let start = out.offset();
    out.links.extend(program.links.drain(..).map(|(at, link)| (start + at, link)));
    out.bytes.append(&mut program.bytes);
    out.close(table);
}
