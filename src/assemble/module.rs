//! Assembly outside functions: a stream for each section, and what it says about symbols.

use foldhash::HashMap;

use super::directive::switches_to_thumb;
use super::expand::{Expander, Statement};
use super::scan::{Scanner, Value, split_list};
use super::sections::{Tracker, is_about_symbols, name_of};
use super::stream::{Outcome, Shared, State, Stream};
use super::unwind::Frame;
use crate::error::Result;
use crate::ir::{SourceLoc, Visibility};
use crate::machine::{Detail, Export, Function, Inst, Op, Source};
use crate::target::{Features, Target};

/// The contents of one section, ready for the encoder. Its labels are all exported.
pub struct Section {
    pub name: String,
    /// The letters of `.section`, if it has them.
    pub flags: Option<String>,
    /// `progbits` or its like, if it is given.
    pub kind: Option<String>,
    pub entry_size: u32,
    /// The largest that is asked for. Instructions may need more.
    pub align: u32,
    pub contents: Function,
    pub frames: Vec<Frame>,
}

/// What a directive says of a symbol.
#[derive(Clone, Debug)]
pub enum Fact {
    Global,
    Weak,
    Local,
    Visibility(Visibility),
    Function,
    /// A function in T32 code, wherever it lies.
    ThumbFunction,
    Object,
    ThreadLocal,
    Indirect,
    Size(Value),
    Equal(Value),
    Common {
        size: u32,
        align: u32,
    },
    /// Another name, with a version in it.
    Version(String),
    /// The data here, of this many bytes, is the distance between two labels.
    Distance(u8, Value),
}

/// Assembled source, all but its encoding.
#[derive(Default)]
pub struct Assembly {
    pub sections: Vec<Section>,
    /// In the order of the source.
    pub facts: Vec<(String, Fact)>,
}

/// Assembles `text`, which starts in `.text` and in the instruction set of `target`.
pub fn module(text: &[u8], target: Target) -> Result<Assembly> {
    let mut expander = Expander::default();
    let statements = with_zeros_spelled_out(expander.expand(text)?);
    expander.check_labels()?;
    let mut streams: Vec<(Function, State)> = Vec::new();

    // Any statement may refer to a later label, so they are all declared first.
    let (mut tracker, mut is_thumb) = (Tracker::default(), target.is_thumb());
    let (mut placed, mut homes) = (Vec::new(), HashMap::default());
    for statement in &statements {
        let is_switch = tracker.follow(statement)?;
        streams.resize_with(tracker.others.len() + 1, Default::default);
        let (word, operands) = statement.parts();
        is_thumb = switches_to_thumb(&word, operands).unwrap_or(is_thumb);
        if let Some(name) = statement.label() {
            let (function, state) = &mut streams[tracker.current];
            if homes.insert(name, tracker.current).is_some()
                || !state.declare(function, name, is_thumb)
            {
                return Err(statement.error("this label is defined already"));
            }
        }
        placed.extend((!is_switch).then_some((statement, tracker.current)));
    }
    for (function, _) in &mut streams {
        function.attributes.target = target;
        function.stream.push(Inst::new(Op::Unbroken, [], Detail::None));
    }

    for (header, (_, state)) in tracker.others.iter().zip(streams.iter_mut().skip(1)) {
        let name = name_of(header);
        let is_code = name.starts_with(".text.") || matches!(name, ".init" | ".fini");
        state.holds_data =
            !is_code && !split_list(header).get(1).is_some_and(|flags| flags.contains('x'));
    }

    let cpu = target.features.without(Features::EXECUTE_ONLY);
    let mut shared = Shared::new(expander.names, cpu, ".Lhere".to_owned(), statements.iter());
    let mut facts = Vec::new();
    let mut starts_function = false;
    for (statement, section) in placed {
        let (function, state) = &mut streams[section];
        let mut stream = Stream { function, state, shared: &mut shared, loc: SourceLoc::NONE };
        let (word, operands) = statement.parts();
        match statement.label() {
            Some(name) if std::mem::take(&mut starts_function) => {
                facts.push((name.to_owned(), Fact::ThumbFunction))
            }
            None if is_about_symbols(&word) => {
                about_symbols(&mut stream, &word, operands, &mut facts)
                    .map_err(|message| statement.error(message))?;
                continue;
            }
            None => starts_function |= word == ".thumb_func",
            Some(_) => {}
        }
        stream.statement(statement)?;
    }

    if let Some(last) = statements.last()
        && streams.iter().any(|(_, state)| state.is_in_it_block())
    {
        return Err(last.error("the assembly ends inside an IT block"));
    }

    let headers = [".text"].into_iter().chain(tracker.others.iter().map(String::as_str));
    let sections = headers
        .zip(streams)
        .map(|(header, (function, state))| finish(header, function, state, &mut facts));
    Ok(Assembly { sections: sections.collect(), facts })
}

/// Turns each `.lcomm`, and each `.comm` of a `.local` name, into a label and zeros in `.bss`.
fn with_zeros_spelled_out(statements: Vec<Statement>) -> Vec<Statement> {
    let mut locals = foldhash::HashSet::default();
    let mut out = Vec::new();
    for statement in &statements {
        let (word, operands) = statement.parts();
        match (word.as_str(), &split_list(operands)[..]) {
            (".lcomm" | ".comm", [name, size, align @ ..])
                if word == ".lcomm" || locals.contains(name) =>
            {
                let align = align.first().unwrap_or(&"8");
                let lines = [
                    ".pushsection .bss".to_owned(),
                    format!(".balign {align}"),
                    format!("{name}:"),
                    format!(".zero {size}"),
                    ".popsection".to_owned(),
                ];
                out.extend(lines.map(|text| Statement { text, ..*statement }));
            }
            (word, names) => {
                locals.extend(names.iter().copied().filter(|_| word == ".local"));
                out.push(statement.clone());
            }
        }
    }
    out
}

fn about_symbols(
    stream: &mut Stream,
    word: &str,
    operands: &str,
    facts: &mut Vec<(String, Fact)>,
) -> Outcome {
    let list = split_list(operands);
    let name = |stream: &Stream, text: &str| {
        stream.scan(text).whole(Scanner::name).ok_or("expected a name")
    };
    let for_each = match word {
        ".global" | ".globl" => Some(Fact::Global),
        ".weak" => Some(Fact::Weak),
        ".local" => Some(Fact::Local),
        ".hidden" | ".internal" => Some(Fact::Visibility(Visibility::Hidden)),
        ".protected" => Some(Fact::Visibility(Visibility::Protected)),
        ".extern" => return Ok(()),
        _ => None,
    };
    if let Some(fact) = for_each {
        return list
            .iter()
            .try_for_each(|text| name(stream, text).map(|name| facts.push((name, fact.clone()))));
    }
    let mut scanner = stream.scan(operands);
    let subject = scanner.name().ok_or("expected a name")?;
    scanner.eat(",");
    let rest = scanner.rest.to_owned();
    let fact = match word {
        ".type" => match rest.trim_matches(['%', '#', '"']) {
            "function" | "STT_FUNC" => Fact::Function,
            "object" | "STT_OBJECT" => Fact::Object,
            "tls_object" | "STT_TLS" => Fact::ThreadLocal,
            "gnu_indirect_function" | "STT_GNU_IFUNC" => Fact::Indirect,
            "notype" | "STT_NOTYPE" => return Ok(()),
            _ => return Err("unknown type of symbol"),
        },
        ".symver" => Fact::Version(
            list.get(1)
                .filter(|name| name.contains('@'))
                .ok_or("expected a name and a version")?
                .to_string(),
        ),
        ".comm" | ".lcomm" => {
            let number = |text: &str| {
                u32::try_from(stream.number(text)?).map_err(|_| "the value is out of range")
            };
            let align = list.get(2).map_or(Ok(8), |text| number(text))?;
            let size = number(list.get(1).ok_or("expected a size")?)?;
            Fact::Common {
                size,
                align: Some(align)
                    .filter(|align| align.is_power_of_two())
                    .ok_or("not an alignment")?,
            }
        }
        ".weakref" => return Err("unknown or unsupported directive"),
        _ => {
            let value = stream
                .scan(&rest)
                .whole(Scanner::value)
                .ok_or("expected a constant, or a sum of it and addresses")?;
            let value = stream.pin(value);
            if word != ".size" {
                stream.shared.names.set(&subject, value.as_number());
            }
            facts.extend((word == ".thumb_set").then(|| (subject.clone(), Fact::ThumbFunction)));
            if word == ".size" { Fact::Size(value) } else { Fact::Equal(value) }
        }
    };
    facts.push((subject, fact));
    Ok(())
}

fn finish(
    header: &str,
    mut contents: Function,
    state: State,
    facts: &mut Vec<(String, Fact)>,
) -> Section {
    if let Some((first, rest)) = contents.stream.split_first_mut() {
        first.detail = Detail::Number(rest.len() as u32);
    }
    let mut labels: Vec<_> = state.labels.into_iter().collect();
    labels.sort_by_key(|(_, known)| known.label);
    for (name, known) in labels {
        let name = contents.names.add(name.bytes());
        contents.exports.push(Export { label: known.label, name, is_thumb: known.is_thumb });
    }
    facts.extend(
        state
            .distances
            .into_iter()
            .map(|(place, size, value)| (place, Fact::Distance(size, value))),
    );
    let operands = split_list(header);
    let operand =
        |index: usize| operands.get(index).map(|text| text.trim_matches(['"', '%']).to_owned());
    Section {
        name: name_of(header).to_owned(),
        flags: operand(1),
        kind: operand(2),
        entry_size: operand(3).and_then(|size| size.parse().ok()).unwrap_or(0),
        align: state.align.max(1),
        frames: state.frames,
        contents,
    }
}
