//! Other people's words on their way to a model: with nothing unseen in them, and of bounded size.

use serde_json::json;

use crate::domain::text;

/// For the quoted text of one reply. With both its forms, a reply stays under every agent's limit.
pub const REPLY_BYTES: usize = 12_000;

/// The bytes of JSON that quotations may still take.
pub struct ByteBudget {
    left: usize,
    /// Whether anything was left out.
    pub has_cut: bool,
}

impl ByteBudget {
    pub fn new(bytes: usize) -> Self {
        Self { left: bytes, has_cut: false }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// At most `share` bytes of the words. A cut is marked in place, with the size of the rest.
    pub fn text(&mut self, words: &str, share: usize) -> String {
        let share = share.min(self.left);
        let mut kept = words.floor_char_boundary(share);
        while kept > 0 && cost(&words[..kept]) > share {
            kept = words.floor_char_boundary(kept * share / cost(&words[..kept]));
        }
        let (kept, rest) = words.split_at(kept);
        self.left = self.left.saturating_sub(cost(kept));
        self.has_cut |= !rest.is_empty();
        match rest.chars().count() {
            0 => text::escape_invisible(kept),
            more => format!("{}[… {more} more characters]", text::escape_invisible(kept)),
        }
    }

    /// As many whole entries as fit.
    pub fn list(&mut self, entries: &[String]) -> Vec<String> {
        let fitting = entries.iter().take_while(|entry| self.spend(cost(entry) + 2));
        fitting.map(|entry| text::escape_invisible(entry)).collect()
    }

    /// Takes the bytes if they are left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        let left = self.left.checked_sub(bytes);
        self.left = left.unwrap_or(self.left);
        self.has_cut |= left.is_none();
        left.is_some()
    }
}

pub fn cost(words: &str) -> usize {
    quoted(words).len()
}

/// Somebody's words as one JSON string, so that they cannot pass for a line of ours.
pub fn quoted(words: &str) -> String {
    json!(text::escape_invisible(words)).to_string()
}
