//! Tokens. Words are not sorted into keywords and names here, since that depends on where they stand.

use super::MAX_TOKENS;
use super::fault::{Located, Result, TlsfFault};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Digits,
    /// A string with its quotes.
    Text,
    /// An operator, a bracket, or any other character.
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
    pub line: usize,
}

pub(super) fn starts_word(letter: char) -> bool {
    letter.is_alphabetic() || matches!(letter, '_' | '@')
}

pub(super) fn continues_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '@' | '\'')
}

/// A cursor over the tokens of a text, which sees two tokens ahead.
pub(super) struct Tokens<'a> {
    source: &'a str,
    offset: usize,
    line: usize,
    count: usize,
    pub current: Token<'a>,
    pub following: Token<'a>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Result<Self> {
        let none = Token { kind: Kind::End, text: "", offset: 0, line: 1 };
        let mut tokens = Self { source, offset: 0, line: 1, count: 0, current: none, following: none };
        tokens.take()?;
        tokens.take()?;
        Ok(tokens)
    }

    /// Moves on, and returns the token that was current.
    pub fn take(&mut self) -> Result<Token<'a>> {
        self.count += 1;
        if self.count > MAX_TOKENS {
            return Err(TlsfFault::TooLong.at(self.offset));
        }
        let (taken, scanned) = (self.current, self.scan()?);
        (self.current, self.following) = (self.following, scanned);
        Ok(taken)
    }

    /// Moves on if the current token is `text`.
    pub fn eat(&mut self, text: &str) -> Result<bool> {
        let found = self.current.text == text;
        if found {
            self.take()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text)? { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, expected: &str) -> Result<Token<'a>> {
        if self.current.kind == kind { self.take() } else { Err(self.unexpected(expected)) }
    }

    pub fn unexpected(&self, expected: &str) -> Located {
        let found = match (self.current.kind, self.current.text) {
            (Kind::End, _) => "the end of the file".into(),
            (Kind::Text, _) => "a string".into(),
            (_, single @ ("&" | "|")) => format!("`{single}` (TLSF writes `{single}{single}`)"),
            (_, text) if text.contains(char::is_control) => format!("{text:?}"),
            (_, text) => format!("`{text}`"),
        };
        TlsfFault::Unexpected { expected: expected.into(), found }.at(self.current.offset)
    }

    fn scan(&mut self) -> Result<Token<'a>> {
        loop {
            let (offset, line) = (self.offset, self.line);
            let rest = &self.source[offset..];
            let run = |belongs: fn(char) -> bool| rest.find(|letter| !belongs(letter)).unwrap_or(rest.len());
            let unclosed = |what| TlsfFault::Unclosed(what).at(offset);
            let (kind, length) = match (rest.chars().next(), rest.as_bytes()) {
                (None, _) => (Some(Kind::End), 0),
                (Some(first), _) if is_blank(first) => (None, run(is_blank)),
                (Some(first), _) if starts_word(first) => (Some(Kind::Word), run(continues_word)),
                (_, [b'0'..=b'9', ..]) => (Some(Kind::Digits), run(|letter| letter.is_ascii_digit())),
                (_, [b'/', b'/', ..]) => (None, rest.find(['\n', '\r']).unwrap_or(rest.len())),
                (_, [b'/', b'*', ..]) => (None, comment_length(rest).ok_or_else(|| unclosed("comment"))?),
                (_, [b'"', ..]) => (Some(Kind::Text), string_length(rest).ok_or_else(|| unclosed("string"))?),
                (_, [b'<', b'-', b'>', ..] | [b'(', b'+' | b'-' | b'*' | b'\\', b')', ..]) => (Some(Kind::Symbol), 3),
                (_, [b'&', b'&', ..] | [b'|', b'|', ..] | [b'-', b'>', ..] | [b'<', b'-', ..] | [b'.', b'.', ..])
                | (_, [b'=' | b'!' | b'/' | b'<' | b'>', b'=', ..]) => (Some(Kind::Symbol), 2),
                (Some(first), _) => (Some(Kind::Symbol), first.len_utf8()),
            };
            let text = &rest[..length];
            self.offset += length;
            if matches!(kind, None | Some(Kind::Text)) {
                self.line += text.bytes().filter(|&byte| byte == b'\n').count();
            }
            if let Some(kind) = kind {
                return Ok(Token { kind, text, offset, line });
            }
        }
    }
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// Block comments nest.
fn comment_length(text: &str) -> Option<usize> {
    let (mut open, mut length) = (1, 2);
    while open > 0 {
        match text.as_bytes().get(length..length + 2)? {
            b"/*" => (open, length) = (open + 1, length + 2),
            b"*/" => (open, length) = (open - 1, length + 2),
            _ => length += 1,
        }
    }
    Some(length)
}

fn string_length(text: &str) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.as_bytes().get(length)? {
            b'"' => return Some(length + 1),
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}
