//! Matches a macro's input against the left side of a rule.
//!
//! rustc refuses an input that could match in two ways, so the first match that backtracking finds is rustc's.

use super::tokens::{self, is_punct};
use super::{fragment, malformed, marks};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::{ParseBuffer, ParseStream, Parser};

enum Step {
    Token(String),
    Group(Delimiter, Vec<Step>),
    Fragment {
        variable: usize,
        depth: usize,
        kind: String,
    },
    /// Starts an empty list for each variable of a repetition.
    Repetition {
        variables: std::ops::Range<usize>,
        depth: usize,
    },
    /// Goes on, and comes back to the given step if that fails.
    Try(usize),
    Jump(usize),
}

pub enum Capture {
    One(Vec<TokenTree>),
    Many(Vec<Capture>),
}

pub struct Matcher {
    steps: Vec<Step>,
    pub variables: Vec<String>,
    edition: u32,
}

/// Reads what follows `$(...)`: the separator, and `*`, `+` or `?`. Advances `at` past them.
pub fn repetition(tokens: &[TokenTree], at: &mut usize, span: Span) -> syn::Result<(Vec<TokenTree>, char)> {
    let mut separator = Vec::new();
    for _ in 0..2 {
        let token = tokens::first(&tokens[*at..]);
        *at += token.len();
        if let [TokenTree::Punct(punct)] = &token[..]
            && let operator @ ('*' | '+' | '?') = punct.as_char()
        {
            return Ok((separator, operator));
        }
        separator = token;
    }
    Err(malformed(span, "expected `*`, `+` or `?`"))
}

impl Matcher {
    pub fn new(tokens: TokenStream, edition: u32) -> syn::Result<Self> {
        let mut matcher = Self { steps: Vec::new(), variables: Vec::new(), edition };
        let mut steps = Vec::new();
        matcher.compile(tokens, 0, &mut steps)?;
        Ok(Self { steps, ..matcher })
    }

    fn compile(&mut self, tokens: TokenStream, depth: usize, steps: &mut Vec<Step>) -> syn::Result<()> {
        let tokens = tokens::trees(tokens);
        let mut at = 0;
        while at < tokens.len() {
            let dollar = is_punct(tokens.get(at), '$');
            match &tokens[at..] {
                [_, TokenTree::Ident(name), _, TokenTree::Ident(kind), ..] if dollar => {
                    let kind = match marks::name(kind).as_str() {
                        "expr" if self.edition < 2024 => "expr_2021".into(),
                        "pat" if self.edition < 2021 => "pat_param".into(),
                        kind => kind.into(),
                    };
                    steps.push(Step::Fragment { variable: self.variables.len(), depth, kind });
                    self.variables.push(name.to_string());
                    at += 4;
                }
                [_, TokenTree::Group(body), ..] if dollar => {
                    at += 2;
                    let (separator, operator) = repetition(&tokens, &mut at, body.span())?;
                    let (head, first) = (steps.len(), self.variables.len());
                    // These two are filled in once the body's length is known.
                    steps.extend([Step::Jump(0), Step::Jump(head + 2)]);
                    self.compile(body.stream(), depth + 1, steps)?;
                    if operator != '?' {
                        let separator =
                            (!separator.is_empty()).then(|| Step::Token(tokens::spelling(&separator)));
                        steps.push(Step::Try(steps.len() + 2 + usize::from(separator.is_some())));
                        steps.extend(separator);
                        steps.push(Step::Jump(head + 2));
                    }
                    steps[head] = Step::Repetition { variables: first..self.variables.len(), depth };
                    if operator != '+' {
                        steps[head + 1] = Step::Try(steps.len());
                    }
                }
                [TokenTree::Group(group), ..] => {
                    let mut inner = Vec::new();
                    self.compile(group.stream(), depth, &mut inner)?;
                    steps.push(Step::Group(group.delimiter(), inner));
                    at += 1;
                }
                rest => {
                    let token = tokens::first(rest);
                    steps.push(Step::Token(tokens::spelling(&token)));
                    at += token.len();
                }
            }
        }
        Ok(())
    }

    /// What each variable captures, if `input` matches. Each step uses up one of `fuel`.
    pub fn captures(&self, input: ParseStream, fuel: &mut usize) -> Option<Vec<Capture>> {
        let mut log = Vec::new();
        if !run(&self.steps, input.fork(), &mut log, fuel) {
            return None;
        }
        let mut captures: Vec<_> = self.variables.iter().map(|_| Capture::Many(Vec::new())).collect();
        for (variable, depth, capture) in log {
            let mut place = &mut captures[variable];
            for level in 1..=depth {
                let Capture::Many(list) = place else { return None };
                if level == depth {
                    list.push(Capture::Many(Vec::new()));
                }
                place = list.last_mut()?;
            }
            *place = capture;
        }
        Some(captures)
    }
}

/// Each capture in the order it was made, with its variable and the number of repetitions around it.
type Log = Vec<(usize, usize, Capture)>;

fn run(steps: &[Step], mut input: ParseBuffer, log: &mut Log, fuel: &mut usize) -> bool {
    let mut alternatives = Vec::new();
    let mut at = 0;
    while *fuel > 0 {
        *fuel -= 1;
        at += 1;
        let matched = match steps.get(at - 1) {
            None if input.is_empty() => return true,
            None => false,
            Some(Step::Token(text)) => {
                tokens::take(&input).is_some_and(|token| tokens::spelling(&token) == *text)
            }
            Some(Step::Group(delimiter, inner)) => match input.parse() {
                Ok(TokenTree::Group(group)) if group.delimiter() == *delimiter => {
                    inspect(group.stream(), |content| run(inner, content.fork(), log, fuel))
                }
                _ => false,
            },
            Some(Step::Fragment { variable, depth, kind }) => fragment::read(&input, kind)
                .map(|tokens| log.push((*variable, *depth, Capture::One(tokens))))
                .is_some(),
            Some(Step::Repetition { variables, depth }) => {
                log.extend(variables.clone().map(|variable| (variable, *depth, Capture::Many(Vec::new()))));
                true
            }
            Some(Step::Try(other)) => {
                alternatives.push((*other, input.fork(), log.len()));
                true
            }
            Some(Step::Jump(target)) => {
                at = *target;
                true
            }
        };
        if !matched {
            let Some((other, rest, length)) = alternatives.pop() else { return false };
            (at, input) = (other, rest);
            log.truncate(length);
        }
    }
    false
}

/// Lets `look` parse as much or as little of `tokens` as it likes.
pub fn inspect<T: Default>(tokens: TokenStream, look: impl FnOnce(ParseStream) -> T) -> T {
    let mut result = T::default();
    let parser = |input: ParseStream| {
        result = look(input);
        Ok(())
    };
    // The only possible error is that tokens are left over.
    parser.parse2(tokens).ok();
    result
}
