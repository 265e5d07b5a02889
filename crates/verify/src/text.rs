//! Text of bounded length. A formula that shares its parts can be far longer as text than in memory.

use std::fmt::{self, Display, Write};

/// `value` as text if that has at most `most` bytes, and else its start as the error.
pub(crate) fn within(most: usize, value: impl Display) -> Result<String, String> {
    let mut bounded = Bounded { text: String::new(), most };
    match write!(bounded, "{value}") {
        Ok(()) => Ok(bounded.text),
        Err(fmt::Error) => Err(bounded.text),
    }
}

/// `value` as text, with an ellipsis in place of what comes after `most` bytes.
pub(crate) fn abridged(most: usize, value: impl Display) -> String {
    within(most, value).unwrap_or_else(|start| start + " ...")
}

struct Bounded {
    text: String,
    most: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let kept = more.floor_char_boundary(self.most - self.text.len());
        self.text.push_str(&more[..kept]);
        if kept == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
