//! Which words differ between removed lines and the added ones after them.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::file::Row;
use crate::domain::patch::LineKind;

/// A longer line goes unmarked.
const MAX_BYTES: usize = 1_500;
/// How many added lines a removed one is held against.
const MAX_CANDIDATES: usize = 8;

type Marks = Vec<Range<usize>>;

/// For each row, the ranges of its text to mark. Comparing is quadratic at worst, so it stops once `steps` are spent.
pub fn changed(rows: &[Row], steps: &mut usize) -> Vec<Marks> {
    let mut marks = vec![Marks::new(); rows.len()];
    let end_of = |kind, start| start + rows[start..].iter().take_while(|row| row.kind() == Some(kind)).count();
    let mut start = 0;
    while start < rows.len() {
        let removed = start..end_of(LineKind::Removed, start);
        let mut added = removed.end..end_of(LineKind::Added, removed.end);
        start = added.end.max(start + 1);
        for old in removed {
            let mut candidates = added.clone().take(MAX_CANDIDATES);
            let pair = candidates.find_map(|new| Some((new, compare(rows[old].text(), rows[new].text(), steps)?)));
            if let Some((new, found)) = pair {
                (marks[old], marks[new]) = found;
                added.start = new + 1;
            }
        }
    }
    marks
}

/// `None` for lines that have so little in common that marks would be noise.
fn compare(old_text: &[u8], new_text: &[u8], steps: &mut usize) -> Option<(Marks, Marks)> {
    if *steps == 0 || old_text.len().max(new_text.len()) > MAX_BYTES {
        return None;
    }
    let [(old, old_places), (new, new_places)] = [old_text, new_text]
        .map(|text| -> (Vec<_>, Vec<_>) { split(text).map(|word| (&text[word.clone()], word)).unzip() });
    *steps = steps.saturating_sub(old.len() * new.len());
    let (same, different): (Vec<_>, Vec<_>) =
        capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().partition(|op| op.tag() == DiffTag::Equal);

    let weight = |words: &[&[u8]]| words.iter().map(|word| word.trim_ascii().len()).sum::<usize>();
    let shared: usize = same.iter().map(|op| weight(&old[op.old_range()])).sum();
    if shared * 2 < weight(&old).min(weight(&new)) || shared * 5 < weight(&old).max(weight(&new)) {
        return None;
    }
    let old_marks = join_adjacent(different.iter().flat_map(|op| &old_places[op.old_range()]));
    Some((old_marks, join_adjacent(different.iter().flat_map(|op| &new_places[op.new_range()]))))
}

fn join_adjacent<'a>(words: impl Iterator<Item = &'a Range<usize>>) -> Marks {
    let mut marks = Marks::new();
    for word in words {
        match marks.last_mut() {
            Some(last) if last.end == word.start => last.end = word.end,
            _ => marks.push(word.clone()),
        }
    }
    marks
}

/// Runs of letters, runs of spaces, and single marks. No cut falls inside a character.
fn split(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    let belong_together = |a: &u8, b: &u8| (is_word_byte(*a) && is_word_byte(*b)) || (*a == b' ' && *b == b' ');
    text.chunk_by(belong_together).map(move |word| {
        end += word.len();
        end - word.len()..end
    })
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}
