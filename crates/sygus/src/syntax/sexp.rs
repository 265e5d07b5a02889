//! S-expressions, with the lexical rules of SMT-LIB 2.6.

use std::fmt::Display;

use crate::Error;
use crate::limits::{MAX_BYTES, MAX_DEPTH, MAX_NAME};

#[derive(Debug)]
pub(crate) enum Form<'a> {
    /// A simple symbol, keyword or number.
    Atom(&'a str),
    /// What stands between vertical bars.
    Quoted(&'a str),
    /// What stands between double quotes, still escaped.
    String(&'a str),
    List(Vec<Sexp<'a>>),
}

#[derive(Debug)]
pub(crate) struct Sexp<'a> {
    pub form: Form<'a>,
    /// The text that comes before.
    before: &'a str,
}

/// An error at the end of `before`.
pub(crate) fn error_after(before: &str, message: impl Display) -> Error {
    let column = before.rsplit('\n').next().map_or(0, |line| line.trim_start_matches('\u{feff}').chars().count()) + 1;
    Error::Syntax { path: None, line: before.matches('\n').count() + 1, column, message: message.to_string() }
}

impl<'a> Sexp<'a> {
    pub fn error(&self, message: impl Display) -> Error {
        error_after(self.before, message)
    }

    /// A word without bars. Only such a one is a keyword or a number.
    pub fn as_atom(&self) -> Option<&'a str> {
        if let Form::Atom(word) = self.form { Some(word) } else { None }
    }

    pub fn as_symbol(&self) -> Option<&'a str> {
        match self.form {
            Form::Atom(name) if !name.starts_with(|c: char| c.is_ascii_digit() || c == '#') => Some(name),
            Form::Quoted(name) => Some(name),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Result<&'a str, Error> {
        match self.as_symbol() {
            Some(name) if name.len() > MAX_NAME => Err(self.error(format!("this name has more than {MAX_NAME} bytes"))),
            Some(name) => self.decoded(name),
            None => Err(self.error("expected a name")),
        }
    }

    /// Refuses text that stands for bytes which were not UTF-8, since different texts would become the same.
    pub fn decoded(&self, text: &'a str) -> Result<&'a str, Error> {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.error("this is not UTF-8; save the file in that encoding"));
        }
        Ok(text)
    }

    pub fn list(&self) -> Result<&[Sexp<'a>], Error> {
        if let Form::List(items) = &self.form { Ok(items) } else { Err(self.error("expected a list in parentheses")) }
    }

    /// The leading atom and the rest, of a list that starts with an atom.
    pub fn as_call(&self) -> Option<(&'a str, &[Sexp<'a>])> {
        let Form::List(items) = &self.form else { return None };
        Some((items.first()?.as_atom()?, &items[1..]))
    }
}

pub(crate) fn parse(text: &str) -> Result<Vec<Sexp<'_>>, Error> {
    if text.len() > MAX_BYTES {
        let before = &text[..text.floor_char_boundary(MAX_BYTES)];
        return Err(error_after(before, format!("the text has more than {MAX_BYTES} bytes")));
    }
    let mut open: Vec<(&str, Vec<Sexp>)> = Vec::new();
    let mut items = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let (mut before, rest) = text.split_at(at);
        let unclosed = |what| error_after(before, format!("this {what} is never closed"));
        let (form, length) = match first {
            ';' => (None, rest.find(['\n', '\r']).unwrap_or(rest.len())),
            _ if first.is_whitespace() || first == '\u{feff}' => (None, first.len_utf8()),
            '(' if open.len() >= MAX_DEPTH as usize => {
                return Err(error_after(before, format!("parentheses are nested more than {MAX_DEPTH} deep")));
            }
            '(' => {
                open.push((before, std::mem::take(&mut items)));
                (None, 1)
            }
            ')' => {
                let (start, outer) = open.pop().ok_or_else(|| error_after(before, "unmatched `)`"))?;
                before = start;
                items.shrink_to_fit();
                (Some(Form::List(std::mem::replace(&mut items, outer))), 1)
            }
            '|' => {
                let end = rest[1..].find('|').ok_or_else(|| unclosed("`|`"))? + 1;
                (Some(Form::Quoted(&rest[1..end])), end + 1)
            }
            '"' => {
                let mut end = 0;
                while rest[end..].starts_with('"') {
                    end += rest[end + 1..].find('"').ok_or_else(|| unclosed("string"))? + 2;
                }
                (Some(Form::String(&rest[1..end - 1])), end)
            }
            _ => {
                let ends = |c: char| c.is_whitespace() || matches!(c, '(' | ')' | '"' | ';' | '|');
                let end = rest.find(ends).unwrap_or(rest.len());
                (Some(Form::Atom(&rest[..end])), end)
            }
        };
        items.extend(form.map(|form| Sexp { form, before }));
        at += length;
    }
    match open.first() {
        Some((before, _)) => Err(error_after(before, "this `(` is never closed")),
        None => Ok(items),
    }
}
