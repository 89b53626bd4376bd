//! The language is written as lists, so that there is little to parse.

#[derive(Debug)]
pub enum Form<'a> {
    Number(f64),
    Name(&'a str),
    List(Vec<Form<'a>>),
}

pub fn parse(source: &str) -> Result<Vec<Form<'_>>, &'static str> {
    let (mut outer, mut forms) = (Vec::new(), Vec::new());
    let code = source.lines().flat_map(|line| line.split(';').next());
    for piece in code.flat_map(|line| line.split_inclusive(['(', ')', ' '])) {
        let word = piece.trim_end_matches(['(', ')', ' ']);
        if !word.is_empty() {
            forms.push(word.parse().map_or(Form::Name(word), Form::Number));
        }
        if piece.ends_with('(') {
            outer.push(std::mem::take(&mut forms));
        } else if piece.ends_with(')') {
            let list = std::mem::replace(&mut forms, outer.pop().ok_or("a `)` too many")?);
            forms.push(Form::List(list));
        }
    }
    if outer.is_empty() { Ok(forms) } else { Err("a `)` is missing") }
}
