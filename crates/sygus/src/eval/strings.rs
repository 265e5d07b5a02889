//! The string operators.

use num_bigint::BigInt;
use num_traits::Signed;

use super::pool::{MAX_LENGTH, Pool, small, span, word_of};
use crate::Op;
use crate::term::MAX_CHAR;

/// Where `needle` first occurs in `haystack`.
#[inline]
pub(crate) fn find(haystack: &[u32], needle: &[u32]) -> Option<usize> {
    match needle {
        [] => Some(0),
        [only] => haystack.iter().position(|c| c == only),
        [first, ..] => haystack.windows(needle.len()).position(|window| window[0] == *first && window == needle),
    }
}

fn is_digit(code: &u32) -> bool {
    (u32::from('0')..=u32::from('9')).contains(code)
}

impl Pool {
    /// An integer as a position: one too large for a word is beyond every string.
    fn position(&self, word: u64) -> Option<usize> {
        match small(word) {
            Some(n) => usize::try_from(n).ok(),
            None => self.int(word).is_positive().then_some(usize::MAX),
        }
    }

    #[inline]
    pub(super) fn apply_to_strings(&mut self, op: Op, a: u64, b: u64, c: u64) -> u64 {
        let start = self.chars.len();
        match op {
            Op::StrConcat if a == 0 || b == 0 => a | b,
            Op::StrConcat => {
                self.chars.extend_from_within(span(a));
                self.chars.extend_from_within(span(b));
                self.finish_string(start)
            }
            Op::StrLen => word_of(span(a).len() as i64),
            Op::StrAt | Op::StrSubstr => {
                let (length, count) = (span(a).len(), if op == Op::StrAt { Some(1) } else { self.position(c) });
                match (self.position(b), count) {
                    (Some(from), Some(count)) if from < length => self.slice(a, from..from + count.min(length - from)),
                    _ => 0,
                }
            }
            Op::StrPrefixOf => u64::from(self.string(b).starts_with(self.string(a))),
            Op::StrSuffixOf => u64::from(self.string(b).ends_with(self.string(a))),
            Op::StrContains => u64::from(find(self.string(a), self.string(b)).is_some()),
            Op::StrIndexOf => {
                let found =
                    self.position(c).and_then(|from| Some(from + find(self.string(a).get(from..)?, self.string(b))?));
                word_of(found.map_or(-1, |at| at as i64))
            }
            Op::StrReplaceAll if b == 0 => a,
            Op::StrReplace | Op::StrReplaceAll => {
                let mut rest = span(a);
                let mut changed = false;
                while let Some(at) = find(&self.chars[rest.clone()], self.string(b)) {
                    self.chars.extend_from_within(rest.start..rest.start + at);
                    self.chars.extend_from_within(span(c));
                    rest.start += at + span(b).len();
                    changed = true;
                    if op == Op::StrReplace || self.chars.len() - start > MAX_LENGTH {
                        break;
                    }
                }
                if !changed {
                    return a;
                }
                self.chars.extend_from_within(rest);
                self.finish_string(start)
            }
            Op::StrToInt if a == 0 || !self.string(a).iter().all(is_digit) => word_of(-1),
            Op::StrToInt => {
                let digits = self.string(a).iter().map(|code| code - u32::from('0'));
                if digits.len() <= 18 {
                    return word_of(digits.fold(0, |n, digit| 10 * n + i64::from(digit)));
                }
                let n = digits.fold(BigInt::ZERO, |n, digit| 10u8 * n + digit);
                self.int_word(n)
            }
            Op::StrFromInt if self.position(a).is_none() => 0,
            Op::StrFromInt => {
                let digits = small(a).map_or_else(|| self.int(a).to_string(), |n| n.to_string());
                self.chars.extend(digits.bytes().map(u32::from));
                self.finish_string(start)
            }
            Op::StrLt => u64::from(self.string(a) < self.string(b)),
            Op::StrLe => u64::from(self.string(a) <= self.string(b)),
            Op::StrIsDigit => u64::from(matches!(self.string(a), [code] if is_digit(code))),
            Op::StrToCode => word_of(if let [code] = self.string(a) { i64::from(*code) } else { -1 }),
            Op::StrFromCode => match self.position(a) {
                Some(code) if code <= MAX_CHAR as usize => self.string_word(&[code as u32]),
                _ => 0,
            },
            _ => unreachable!("`{op}` is not an operator of strings"),
        }
    }
}
