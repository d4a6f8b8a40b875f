//! The diff from what one patch makes of a file to what another makes of it.
//!
//! The board never has the file. But wherever either patch has a hunk, the two together show all of the base, and
//! everywhere else they agree.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::domain::patch::{Hunk, LineKind};

/// A line, and whether it lacks its newline.
pub type LineText<'a> = (&'a [u8], bool);

/// A segment of the base, as each patch leaves it.
pub struct Segment<'a> {
    pub sides: [Vec<LineText<'a>>; 2],
    /// How many lines come before it, on each side.
    pub offsets: [usize; 2],
}

/// `None` if they show different lines at one place of the base, which is then not the same.
pub fn segments<'a>(patches: [&[Hunk<'a>]; 2]) -> Option<Vec<Segment<'a>>> {
    let mut base = BTreeMap::new();
    for line in patches.into_iter().flatten().flat_map(Hunk::lines) {
        let (Some(number), text) = (line.old_number, (line.text, line.no_newline)) else { continue };
        if *base.entry(number - 1).or_insert(text) != text {
            return None;
        }
    }
    let (mut hunks, mut offsets, mut passed) = (patches.map(|hunks| hunks.iter().peekable()), [0, 0], 0);
    let segment = |range: Range<usize>| {
        let sides = hunks.each_mut().map(|hunks| {
            let (mut lines, mut at) = (Vec::new(), range.start);
            while let Some(hunk) = hunks.next_if(|hunk| hunk.old_range().start <= range.end) {
                lines.extend(base.range(at..hunk.old_range().start).map(|(_, text)| *text));
                let kept = hunk.lines().filter(|line| line.kind != LineKind::Removed);
                lines.extend(kept.map(|line| (line.text, line.no_newline)));
                at = hunk.old_range().end;
            }
            lines.extend(base.range(at..range.end).map(|(_, text)| *text));
            lines
        });
        let starts = offsets.map(|offset| offset + range.start - passed);
        (offsets, passed) = ([0, 1].map(|side| starts[side] + sides[side].len()), range.end);
        Segment { sides, offsets: starts }
    };
    Some(merge_ranges(patches.into_iter().flatten().map(Hunk::old_range).collect()).into_iter().map(segment).collect())
}

fn merge_ranges(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    ranges
}
