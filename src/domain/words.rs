//! Phrases that the tools, the panel and the command line share.

use super::ProposalId;
use super::text::{clip, escape_invisible};

pub const EXTRA_APPROVAL: &str = "It came with the server's token, so its author may be among the voters, and it \
                                  needs one approval more than the rules and each policy ask.";

pub const NO_PATHS: &str =
    "It names no paths, so it allows edits but ships nothing: the finished work will need a vote.";

/// What a new proposal does to earlier ones. Each sentence starts with a space.
pub fn replaces(withdrew: Option<ProposalId>, supersedes: Option<ProposalId>) -> String {
    let withdrawn = withdrew.map(|id| format!(" It replaces #{id}, which is withdrawn."));
    let standing = supersedes.map(|id| format!(" The approval of #{id} stands until it passes."));
    withdrawn.into_iter().chain(standing).collect()
}

/// `1 approval`, `2 approvals`.
pub fn count(number: impl Into<i64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `1 line`, `7,001 lines`.
pub fn grouped_count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// An exact length of time: `10 minutes`, `1 hour 30 seconds`.
pub fn duration(seconds: impl Into<i64>) -> String {
    let mut rest = seconds.into();
    let mut parts = Vec::new();
    for (size, unit) in [(86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second")] {
        if rest >= size {
            parts.push(count(rest / size, unit));
            rest %= size;
        }
    }
    if parts.is_empty() { count(0, "second") } else { parts.join(" ") }
}

/// `a`, `a and b`, or the first few and how many more. It is safe to print.
pub fn files(names: &[String]) -> String {
    listed(names, "and")
}

/// Like [`files`], with any word before the last.
pub fn listed(names: &[impl AsRef<str>], conjunction: &str) -> String {
    const NAMED: usize = 10;
    let mut parts: Vec<_> = names.iter().take(NAMED).map(|name| clip(name.as_ref(), 200)).collect();
    parts.extend((names.len() > NAMED).then(|| format!("{} more", grouped(names.len() - NAMED)).into()));
    let list = match parts.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => parts.concat(),
    };
    escape_invisible(&list).replace(['\n', '\r'], " ")
}

/// `20,000`.
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_exact() {
        assert_eq!(duration(0), "0 seconds");
        assert_eq!(duration(600), "10 minutes");
        assert_eq!(duration(90_001), "1 day 1 hour 1 second");
    }

    #[test]
    fn thousands_are_grouped() {
        assert_eq!(grouped(80), "80");
        assert_eq!(grouped(2_592_000), "2,592,000");
    }
}
