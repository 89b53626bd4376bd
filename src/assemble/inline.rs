//! The inline assembly of one function.

use super::Context;
use super::directive::switches_to_thumb;
use super::expand::{Expander, Statement, replace_words};
use super::scan::Scanner;
use super::sections::{Tracker, is_about_symbols};
use super::stream::{Known, Shared, State, Stream};
use super::template::{Filled, fill, symbol_of_placeholder};
use crate::error::{Error, Result};
use crate::ir;
use crate::machine::{AsmArgument, Detail, Function, Inst, Label, Op, PReg, SiteKind, Source};
use crate::target::Features;

/// Replaces each `Op::Asm` of the stream with the instructions that its template stands for.
#[inline]
pub fn inline(context: &mut Context, source: &ir::Function, function: &mut Function) -> Result<()> {
    if function.asms.is_empty() { Ok(()) } else { replace_sites(context, source, function) }
}

fn replace_sites(
    context: &mut Context,
    source: &ir::Function,
    function: &mut Function,
) -> Result<()> {
    check_frame_pointers(function)?;
    if source.asms.iter().all(|asm| asm.template.trim_ascii().is_empty())
        && !function.asms.iter().any(|site| site.selector.is_some())
    {
        function.stream.retain(|inst| inst.op != Op::Asm);
        return Ok(());
    }
    let mut expander = context.prelude().inherited(format!("{}x", source.symbol.0));
    let mut state = State::default();
    let mut old = std::mem::take(&mut function.stream);
    if !source.labels.is_empty() {
        old.insert(0, Inst::new(Op::Label, [], Detail::Label(function.new_label())));
    }
    let mut sites = Vec::new();
    for inst in old.iter().filter(|inst| inst.op == Op::Asm) {
        let unique = format!("{}{:06}", source.symbol.0, sites.len());
        let text = filled_template(inst, source, function, &old, &mut state, &unique)?;
        sites.push(sort_out(&mut expander, &text, function, &mut state)?);
    }

    expander.check_labels()?;
    let cpu = function.attributes.target.features;
    let prefix = format!(".Lhere{}", expander.scope);
    // A name may be used before it is set. Until then it has the module's value, if there is one.
    let (mut names, inherited) = (expander.names, context.prelude().names.clone());
    names.constants.extend(inherited.constants);
    names.registers.extend(inherited.registers);
    let mut shared = Shared::new(names, cpu, prefix, sites.iter().flatten().map(|it| &it.0));
    shared.operands.extend(function.asm_arguments.as_slice().iter().filter_map(|argument| {
        match argument {
            AsmArgument::Symbol(symbol, _) => Some(*symbol),
            _ => None,
        }
    }));
    let mut sites = sites.into_iter();
    for inst in &old {
        let Some(statements) = (inst.op == Op::Asm).then(|| sites.next()).flatten() else {
            function.stream.push(*inst);
            continue;
        };
        let start = function.stream.len();
        let mut stream = Stream { function, state: &mut state, shared: &mut shared, loc: inst.loc };
        stream.push(Op::Unbroken, Detail::None);
        assemble_site(&mut stream, &statements)?;
        // The compiler's own code goes on in the function's instruction set, and aligned.
        let thumb = cpu.common(Features::THUMB);
        stream.shared.cpu = stream.shared.cpu.without(Features::THUMB) | thumb;
        let assembling_for = std::mem::replace(&mut stream.shared.cpu, cpu);
        stream.retarget("");
        stream.shared.cpu = assembling_for;
        if stream.function.stream[start..]
            .iter()
            .any(|inst| matches!(inst.op, Op::Byte | Op::Half | Op::Bytes | Op::Zeros))
        {
            stream.push(Op::Align, Detail::Number(if thumb == Features::NONE { 4 } else { 2 }));
        }
        function.stream[start].detail = Detail::Number((function.stream.len() - start - 1) as u32);
    }
    if !state.distances.is_empty() {
        return Err(Error::unsupported(
            "inline assembly that counts from a label outside its function",
        ));
    }
    export_labels(function, state);
    Ok(())
}

fn check_frame_pointers(function: &Function) -> Result<()> {
    let pointers = function.frame_pointers();
    for site in function.sites.iter().filter(|site| matches!(site.kind, SiteKind::Asm(_))) {
        let is_used = |&reg: &PReg| {
            site.clobbers.overlaps(reg)
                || function.operands[site.operands].iter().any(|it| it.reg == reg.into())
        };
        if let Some(reg) = [pointers.frame, pointers.base].into_iter().flatten().find(is_used) {
            return Err(Error::invalid(format!(
                "inline assembly uses {reg:?}, which points at this function's frame"
            )));
        }
    }
    Ok(())
}

/// The place that an edge or a block stands for. If the function takes the address of any block,
/// `stream` starts with a label, for the blocks that are gone.
fn label_of(argument: AsmArgument, function: &Function, stream: &[Inst]) -> Label {
    let target = |edge| Label(function.edge(edge).to.0);
    let (number, block) = match argument {
        AsmArgument::Block { number, block, .. } => (number, block),
        AsmArgument::Edge(edge) => return target(edge),
        _ => unreachable!("only these two are places"),
    };
    match function.labelled_edges.iter().find(|it| it.0 == number) {
        Some(&(_, edge)) => target(edge),
        None => {
            let mut labels = stream.iter().filter_map(|inst| match (inst.op, inst.detail) {
                (Op::Label, Detail::Label(label)) => Some(label),
                _ => None,
            });
            let start = labels.next().expect("the stream starts with a label");
            labels.find(|label| label.0 == block.0).unwrap_or(start)
        }
    }
}

fn filled_template(
    inst: &Inst,
    source: &ir::Function,
    function: &Function,
    stream: &[Inst],
    state: &mut State,
    unique: &str,
) -> Result<Vec<u8>> {
    let site = match inst.detail {
        Detail::Site(site) => function.sites[site],
        _ => return Err(Error::internal("inline assembly with no site")),
    };
    let SiteKind::Asm(asm) = site.kind else {
        return Err(Error::internal("inline assembly with no template"));
    };
    let (asm, target) = (function.asms[asm], function.attributes.target);
    let register = |index: u32| {
        function.operands[site.operands][index as usize]
            .reg
            .as_physical()
            .expect("registers are allocated")
    };
    let mut label = |argument| {
        let label = label_of(argument, function, stream);
        let name = format!(".Lgoto{}_{}", source.symbol.0, label.0);
        state
            .labels
            .insert(name.clone(), Known { label, is_thumb: target.is_thumb(), is_needed: false });
        name
    };
    let arguments = &function.asm_arguments[asm.arguments];
    let operands: Vec<Filled> =
        arguments.iter().map(|&argument| Filled::new(argument, register, &mut label)).collect();
    let mut text =
        fill(&source.asms[asm.source].template, &operands, unique, target.is_big_endian())?;
    if let Some(selector) = asm.selector.map(register) {
        // Each way out leaves its number in the selector, and all of them meet at the end.
        let numbers = arguments.iter().filter_map(|argument| argument.label_number());
        text.extend(format!("\nmov {selector:?}, #0").bytes());
        for (number, way) in numbers.zip(1..) {
            text.extend(format!("\nb .Lmeet{unique}\n{number}: ldr {selector:?}, ={way}").bytes());
        }
        text.extend(format!("\n.Lmeet{unique}:").bytes());
    }
    Ok(text)
}

/// Expands one site, and declares its labels. Each statement comes with whether it is in the
/// function's own section. A change of section becomes a `.section` with all its operands.
fn sort_out(
    expander: &mut Expander,
    text: &[u8],
    function: &mut Function,
    state: &mut State,
) -> Result<Vec<(Statement, bool)>> {
    let (mut tracker, mut is_thumb) = (Tracker::default(), function.attributes.target.is_thumb());
    let (mut sorted, mut starts_function) = (Vec::new(), false);
    for statement in expander.expand(text)? {
        if tracker.follow(&statement)? {
            if let Some(other) = tracker.current.checked_sub(1) {
                let switches = [
                    format!(".section {}", tracker.others[other]),
                    [".arm", ".thumb"][usize::from(is_thumb)].to_owned(),
                ];
                sorted.extend(switches.map(|text| (Statement { text, ..statement }, false)));
            }
            continue;
        }
        let (word, operands) = statement.parts();
        is_thumb = switches_to_thumb(&word, operands).unwrap_or(is_thumb);
        if let Some(name) = statement.label().filter(|_| tracker.current == 0)
            && !state.declare(function, name, is_thumb)
        {
            return Err(statement.error("this label is defined already"));
        }
        starts_function |= word == ".thumb_func" && tracker.current == 0;
        if let Some(name) = statement.label().filter(|_| std::mem::take(&mut starts_function)) {
            sorted.push((
                Statement { text: format!(".type \"{name}\", %function"), ..statement },
                false,
            ));
        }
        sorted.push((statement, tracker.current == 0));
    }
    match sorted.last() {
        Some((last, _)) if tracker.current != 0 => {
            Err(last.error("the assembly ends in another section"))
        }
        _ => Ok(sorted),
    }
}

fn assemble_site(stream: &mut Stream, statements: &[(Statement, bool)]) -> Result<()> {
    for (statement, is_own) in statements {
        let (word, operands) = statement.parts();
        if *is_own && (statement.label().is_some() || !is_about_symbols(&word)) {
            stream.statement(statement)?;
            continue;
        }
        let assigned = operands
            .split_once(',')
            .filter(|_| matches!(word.as_str(), ".set" | ".equ" | ".equiv"));
        let assigned = assigned.map(|(name, value)| {
            (name.trim().trim_matches('"'), stream.scan(value).whole(Scanner::number))
        });
        if let Some((name, value @ Some(_))) = assigned
            && !stream.shared.public.contains(name)
        {
            stream.shared.names.set(name, value);
            continue;
        }
        // Where this is assembled, neither this place nor the constants so far are known.
        let mut is_first = is_about_symbols(&word) && !operands.starts_with('"');
        let rest = replace_words(&statement.text[word.len()..], |word| match word {
            _ if std::mem::take(&mut is_first) => None,
            "." if *is_own => Some(stream.here()),
            _ => stream.shared.names.constants.get(word).map(|value| format!("({value})")),
        });
        if let Some((name, value)) = assigned {
            stream.shared.names.set(name, value);
        }
        let line = [&statement.text[..word.len()], &rest, "\n"].concat();
        let mut is_forged = false;
        replace_words(&line, |word| {
            is_forged |= symbol_of_placeholder(word)
                .is_some_and(|symbol| !stream.shared.operands.contains(&symbol));
            None
        });
        if is_forged {
            return Err(statement.error("names that start with `.Lsymbol$` are reserved"));
        }
        stream.function.elsewhere.push_str(&line);
    }
    match statements.last() {
        Some((last, _)) if stream.state.is_in_it_block() => {
            Err(last.error("the assembly ends inside an IT block"))
        }
        _ => Ok(()),
    }
}

/// Lists the labels that something outside the stream may name.
fn export_labels(function: &mut Function, state: State) {
    let is_wanted = |(name, known): &(String, Known)| {
        known.is_needed || !name.starts_with(".L") || !function.elsewhere.is_empty()
    };
    let mut wanted: Vec<_> = state.labels.into_iter().filter(is_wanted).collect();
    wanted.sort_by_key(|(_, known)| known.label);
    for (name, Known { label, is_thumb, .. }) in wanted {
        let name = function.names.add(name.bytes());
        function.exports.push(crate::machine::Export { label, name, is_thumb });
    }
}
