//! A `macro_rules!` definition, and the tokens that one invocation of it stands for.

use super::marks::{self, Expansion, Mark, Marks};
use super::matcher::{self, Capture, Matcher};
use super::tokens::{self, is_punct};
use super::{fragment, groups, malformed};
use crate::syntax::ast::DOLLAR_CRATE;
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};

pub struct Rules {
    rules: Vec<(Matcher, Vec<Node>)>,
    pub span: Span,
}

/// A part of a rule's right side.
enum Node {
    Token(Vec<TokenTree>),
    Name(Mark, String, Span),
    /// A string that may name locals, as `"{x}"` does.
    Format(Mark, String, Span),
    Variable(usize, Position, Span),
    Group(Delimiter, Span, Vec<Node>),
    Repetition {
        body: Vec<Node>,
        separator: Vec<TokenTree>,
        variables: Vec<usize>,
        span: Span,
    },
}

/// Where a variable stands, which decides how many of its fragment's invisible groups it keeps.
#[derive(Clone, Copy)]
enum Position {
    /// In another macro's input, which must be able to tell its kind.
    Input,
    /// Where it is parsed. There syn would want a semicolon after a block in a group.
    Code,
    /// Before `::` or `{`, where syn takes a type as a path only if it is in one group.
    PathStart,
    /// In code, before what may start the next statement.
    Statement,
}

impl Rules {
    pub fn new(tokens: TokenStream, edition: u32) -> syn::Result<Self> {
        let tokens = tokens::trees(tokens);
        let span = tokens.first().map_or_else(Span::call_site, TokenTree::span);
        let mut rules = Vec::new();
        for rule in tokens.split(|tree| is_punct(Some(tree), ';')) {
            match rule {
                [] => {}
                [TokenTree::Group(left), _, _, TokenTree::Group(right)] => {
                    let matcher = Matcher::new(left.stream(), edition)?;
                    let template =
                        template(right.stream(), Position::Code, &matcher.variables, &mut Vec::new())?;
                    rules.push((matcher, template));
                }
                [first, ..] => return Err(malformed(first.span(), "expected `(...) => {...}`")),
            }
        }
        Ok(Self { rules, span })
    }

    /// If `blames_call`, the tokens of the definition get the span of the call.
    pub(super) fn expand(
        &self,
        input: TokenStream,
        expansion: Expansion,
        blames_call: bool,
        marks: &Marks,
        fuel: &mut usize,
    ) -> syn::Result<TokenStream> {
        let matched = matcher::inspect(input, |input| {
            self.rules.iter().find_map(|(matcher, template)| Some((matcher.captures(input, fuel)?, template)))
        });
        let (captures, template) = matched.ok_or_else(|| malformed(expansion.site, "no rule matches"))?;
        let mut output = Vec::new();
        let mut writer = Writer { expansion, marks, blames_call, made: Vec::new(), fuel };
        writer.write(template, &captures.iter().collect::<Vec<_>>(), &mut output)?;
        Ok(output.into_iter().collect())
    }
}

/// Parses a rule's right side, and adds the variables in it to `used`.
fn template(
    tokens: TokenStream,
    position: Position,
    variables: &[String],
    used: &mut Vec<usize>,
) -> syn::Result<Vec<Node>> {
    let tokens = tokens::trees(tokens);
    let mut nodes = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let dollar = is_punct(tokens.get(at), '$');
        let rest = &tokens[at..];
        at += 1;
        nodes.push(match rest {
            [_, TokenTree::Ident(name), ..] if dollar && variables.iter().any(|known| name == known) => {
                let variable = variables.iter().take_while(|known| name != known).count();
                at += 1;
                used.push(variable);
                let braces = matches!(tokens.get(at), Some(TokenTree::Group(next)) if next.delimiter() == Delimiter::Brace);
                let starts_path = braces || tokens::operator(&tokens[at..]) == "::";
                let before_statement = match tokens.get(at) {
                    Some(TokenTree::Ident(word)) => word != "as" && word != "else",
                    next => is_punct(next, '$') || is_punct(next, '#'),
                };
                let position = match position {
                    _ if starts_path => Position::PathStart,
                    Position::Code if before_statement => Position::Statement,
                    _ => position,
                };
                Node::Variable(variable, position, name.span())
            }
            [_, TokenTree::Group(group), ..] if dollar && group.delimiter() == Delimiter::Parenthesis => {
                at += 1;
                let (separator, _) = matcher::repetition(&tokens, &mut at, group.span())?;
                let start = used.len();
                let body = template(group.stream(), position, variables, used)?;
                Node::Repetition { body, separator, variables: used[start..].to_vec(), span: group.span() }
            }
            [TokenTree::Group(group), ..] => {
                let inner = match group.delimiter() {
                    _ if groups::is_macro_call(&tokens[..at - 1]) => Position::Input,
                    Delimiter::Brace => Position::Code,
                    _ => position,
                };
                Node::Group(group.delimiter(), group.span(), template(group.stream(), inner, variables, used)?)
            }
            [TokenTree::Ident(ident), after @ ..] if !is_syntax(ident, after.first()) => {
                let (mark, name) = marks::split(ident);
                Node::Name(mark, name, ident.span())
            }
            [TokenTree::Literal(literal), ..]
                if literal.to_string().strip_prefix(['"', 'r']).is_some_and(|rest| rest.contains('{')) =>
            {
                let text = literal.to_string();
                let (mark, text) = marks::split_literal(&text);
                Node::Format(mark, text.to_owned(), literal.span())
            }
            // The name after it is marked like any other, since it may be a label.
            [quote, ..] if is_punct(Some(quote), '\'') => Node::Token(vec![quote.clone()]),
            _ => {
                let token = tokens::first(rest);
                at += token.len() - 1;
                Node::Token(token)
            }
        });
    }
    Ok(nodes)
}

/// Whether syn must see this word as it is written.
fn is_syntax(ident: &Ident, next: Option<&TokenTree>) -> bool {
    let next_word = match next {
        Some(TokenTree::Ident(word)) => word.to_string(),
        _ => String::new(),
    };
    match ident.to_string().as_str() {
        "raw" => next_word == "const" || next_word == "mut",
        "safe" => next_word == "fn" || next_word == "static",
        "union" => is_punct(next, '$') || !next_word.is_empty() && !tokens::is_keyword(&next_word),
        word => tokens::is_keyword(word) || word == fragment::STATEMENT || word.starts_with(DOLLAR_CRATE),
    }
}

struct Writer<'a> {
    expansion: Expansion,
    marks: &'a Marks,
    blames_call: bool,
    /// This expansion's mark for each mark in the definition.
    made: Vec<(Mark, Mark)>,
    fuel: &'a mut usize,
}

impl Writer<'_> {
    fn mark(&mut self, parent: Mark) -> Mark {
        if let Some(&(_, mark)) = self.made.iter().find(|(known, _)| *known == parent) {
            return mark;
        }
        let mark = self.marks.add(Expansion { parent, ..self.expansion });
        self.made.push((parent, mark));
        mark
    }

    fn span(&self, written: Span) -> Span {
        if self.blames_call { self.expansion.site } else { written }
    }

    fn write(
        &mut self,
        nodes: &[Node],
        captures: &[&Capture],
        output: &mut Vec<TokenTree>,
    ) -> syn::Result<()> {
        for node in nodes {
            // The caller reports that the fuel ran out.
            *self.fuel =
                self.fuel.checked_sub(1).ok_or_else(|| malformed(self.expansion.site, "too large"))?;
            match node {
                Node::Token(token) => output.extend(token.iter().map(|tree| {
                    let mut tree = tree.clone();
                    tree.set_span(self.span(tree.span()));
                    tree
                })),
                Node::Name(mark, name, span) => {
                    output.push(marks::ident(self.mark(*mark), name, self.span(*span)).into())
                }
                Node::Format(mark, text, span) => {
                    output.push(marks::literal(self.mark(*mark), text, self.span(*span)).into())
                }
                Node::Variable(variable, position, span) => match captures[*variable] {
                    Capture::One(tokens) if matches!(position, Position::Statement) => {
                        output.extend(tokens.iter().flat_map(fragment::open_statement))
                    }
                    Capture::One(tokens) => output.extend(tokens.iter().map(|tree| match position {
                        Position::Input => tree.clone(),
                        Position::Code | Position::Statement => fragment::open_block(tree),
                        Position::PathStart => fragment::peel(fragment::open_block(tree)).1,
                    })),
                    Capture::Many(_) => return Err(malformed(*span, "the variable is still repeating")),
                },
                Node::Group(delimiter, span, nodes) => {
                    let mut inner = Vec::new();
                    self.write(nodes, captures, &mut inner)?;
                    output.push(tokens::group(*delimiter, self.span(*span), inner.into_iter().collect()));
                }
                Node::Repetition { body, separator, variables, span } => {
                    let mut lists = Vec::new();
                    for &variable in variables {
                        if let Capture::Many(list) = captures[variable] {
                            lists.push((variable, list));
                        }
                    }
                    let count = lists.first().ok_or_else(|| malformed(*span, "nothing repeats"))?.1.len();
                    if lists.iter().any(|(_, list)| list.len() != count) {
                        return Err(malformed(*span, "the variables repeat different numbers of times"));
                    }
                    let mut inner = captures.to_vec();
                    for index in 0..count {
                        if index > 0 {
                            output.extend_from_slice(separator);
                        }
                        for &(variable, list) in &lists {
                            inner[variable] = &list[index];
                        }
                        self.write(body, &inner, output)?;
                    }
                }
            }
        }
        Ok(())
    }
}
