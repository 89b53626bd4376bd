//! Macros: their parameters, their arguments, and putting one in place of the other.

use super::text::{Outcome, Statement, is_name_letter, split_list, split_word, tokens, unquoted};

const MOST_PARAMETERS: usize = 100;

/// What `\name` stands for.
#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub value: String,
}

struct Parameter {
    default: Binding,
    is_required: bool,
    /// It takes all the remaining arguments.
    is_variadic: bool,
}

pub struct Macro {
    parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
}

impl Macro {
    /// `list` is what follows the macro's name.
    pub fn new(list: &str, body: &[Statement]) -> Outcome<Self> {
        let declarations = split_arguments(list.trim_start_matches([',', ' ', '\t']), false);
        if declarations.len() > MOST_PARAMETERS {
            return Err("too many parameters");
        }
        let parameter = |&(_, text): &(usize, &str)| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, qualifier) = head.split_once(':').unwrap_or((head, ""));
            let (name, qualifier) = (name.trim().to_owned(), qualifier.trim());
            if name.is_empty() || !matches!(qualifier, "" | "req" | "vararg") {
                return Err("expected a parameter's name, and perhaps `:req` or `:vararg`");
            }
            Ok(Parameter {
                default: Binding { name, value: unquoted(default.trim()).to_owned() },
                is_required: qualifier == "req",
                is_variadic: qualifier == "vararg",
            })
        };
        let parameters = declarations.iter().map(parameter).collect::<Outcome<_>>()?;
        Ok(Self { parameters, body: body.to_vec() })
    }

    /// The value of each parameter. `value_of` gives that of one argument as it is written.
    pub fn bind(
        &self,
        text: &str,
        is_alternate: bool,
        mut value_of: impl FnMut(&str) -> Outcome<String>,
    ) -> Outcome<Vec<Binding>> {
        let mut bindings: Vec<_> = self.parameters.iter().map(|it| it.default.clone()).collect();
        let mut arguments = split_arguments(text, is_alternate);
        let is_variadic = self.parameters.last().is_some_and(|last| last.is_variadic);
        if arguments.len() > bindings.len() && !is_variadic {
            // An address or a list of registers may be meant as one argument.
            arguments = split_list(text).into_iter().map(|argument| (0, argument)).collect();
        }
        for (position, (start, argument)) in arguments.into_iter().enumerate() {
            let (name, rest) = split_word(argument);
            let named = bindings.iter().position(|binding| binding.name == name);
            let keyword = rest.trim_start().strip_prefix('=').filter(|it| !it.starts_with('='));
            let (index, argument) = named.zip(keyword).unwrap_or((position, argument));
            if is_variadic && index == position && index + 1 == bindings.len() {
                bindings[index].value = text[start..].trim().to_owned();
                break;
            }
            let binding = bindings.get_mut(index).ok_or("too many arguments")?;
            if !argument.is_empty() {
                binding.value = value_of(argument.trim())?;
            }
        }
        let mut pairs = self.parameters.iter().zip(&bindings);
        if pairs.any(|(parameter, binding)| parameter.is_required && binding.value.is_empty()) {
            return Err("a required argument is missing");
        }
        Ok(bindings)
    }
}

/// The arguments of a macro or an `.irp`, each with its offset. Commas part them, and so do spaces
/// that are next to no operator. Under `.altmacro`, `<` and `>` are quotes.
pub fn split_arguments(text: &str, is_alternate: bool) -> Vec<(usize, &str)> {
    let is_operator = |token: &str| token.len() == 1 && "+-*/|&^~!=<>:".contains(token);
    let (mut arguments, mut start, mut end) = (Vec::new(), None, 0);
    let (mut parentheses, mut brackets, mut angles, mut previous) = (0, 0, 0, ",");
    for (at, token) in tokens(text).filter(|(_, token)| !token.trim().is_empty()) {
        if angles > 0 {
            if previous != "!" {
                angles += i32::from(token == "<") - i32::from(token == ">");
            }
            (end, previous) = (at + token.len(), if angles > 0 { token } else { "" });
            continue;
        }
        let opens_angles =
            is_alternate && token == "<" && parentheses == 0 && (start.is_none() || at > end);
        let is_joined =
            brackets > 0 || is_operator(previous) || is_operator(token) && !opens_angles;
        let is_parted_by_space = start.is_some() && at > end && !is_joined;
        if parentheses == 0 && (token == "," || is_parted_by_space) {
            arguments.push(start.take().map_or((at, ""), |start| (start, &text[start..end])));
            brackets = 0;
        }
        match token {
            "," if parentheses == 0 => {}
            _ => _ = start.get_or_insert(at),
        }
        parentheses += i32::from(token == "(") - i32::from(token == ")");
        brackets += i32::from(token == "[") - i32::from(token == "]");
        (angles, end, previous) = (opens_angles.into(), at + token.len(), token);
    }
    arguments.extend(start.map(|start| (start, &text[start..end])));
    arguments
}

/// What `<text>` stands for under `.altmacro`, where `!` takes the next letter as it is.
pub fn unbracketed(argument: &str) -> Option<String> {
    let mut letters = argument.strip_prefix('<')?.strip_suffix('>')?.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.extend(if letter == '!' { letters.next() } else { Some(letter) });
    }
    Some(text)
}

/// The pieces of `text` with each `\name` replaced. Under `.altmacro` a name needs no backslash.
pub fn substitute<'a>(
    mut text: &'a str,
    bindings: &'a [Binding],
    is_alternate: bool,
) -> impl Iterator<Item = &'a str> {
    let value_of = |name: &str| bindings.iter().find(|it| it.name == name).map(|it| &*it.value);
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let (piece, length) = if let Some(rest) = text.strip_prefix('\\') {
            let end = rest.find(|letter| !is_name_letter(letter) || letter == '.');
            let length = if rest.starts_with(['@', '+']) { 1 } else { end.unwrap_or(rest.len()) };
            match value_of(&rest[..length]) {
                Some(value) => (value, 1 + length),
                None if rest.starts_with("()") => ("", 3),
                None => (&text[..1 + length], 1 + length),
            }
        } else if is_alternate && is_name_letter(first) {
            let (word, rest) = split_word(text);
            let joins = usize::from(rest.starts_with('&') && !rest.starts_with("&&"));
            value_of(word).map_or((word, word.len()), |value| (value, word.len() + joins))
        } else if is_alternate && first == '&' && value_of(split_word(&text[1..]).0).is_some() {
            ("", 1)
        } else {
            (&text[..first.len_utf8()], first.len_utf8())
        };
        text = &text[length..];
        Some(piece)
    })
}
