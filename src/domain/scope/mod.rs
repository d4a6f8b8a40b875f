//! Which files a proposal's `paths` cover. In doubt, an exclusion matches and an inclusion does not.

mod file;
mod glob;
mod glob_set;
mod pattern;
mod policy_matcher;

pub use file::{FilePath, configures_the_gate};
pub use pattern::without_anchor;
pub use policy_matcher::PolicyMatcher;

use super::{Refusal, ValueError, text};
use glob::Glob;
use glob_set::GlobSet;
use pattern::PatternError;

const MAX_PATTERNS: usize = 100;
/// Of all patterns with their braces spelled out. This bounds a check's time and memory.
const MAX_BYTES: usize = 256 * 1024;

/// Patterns that are known to be clear, ready for matching.
#[derive(Debug, Default)]
pub struct Scope {
    patterns: Vec<String>,
    included: GlobSet,
    excluded: GlobSet,
}

impl Scope {
    /// Tidies the patterns of a new proposal, and refuses any whose meaning is unclear.
    pub fn parse(raw: &[impl AsRef<str>]) -> Result<Self, Refusal> {
        Refusal::check_count("paths", raw.len(), MAX_PATTERNS)?;
        let (mut scope, mut bytes_left) = (Self::default(), MAX_BYTES);
        for raw in raw {
            let Some(given) = text::PATH.optional(Some(raw.as_ref()))? else { continue };
            let error = match pattern::normalize(&given).and_then(|pattern| scope.add(pattern, &mut bytes_left)) {
                Ok(()) => continue,
                Err(PatternError::Absolute) => ValueError::AbsolutePattern,
                Err(PatternError::Unclear) => ValueError::UnclearPattern,
                Err(PatternError::TooLarge) => ValueError::TooManySpellings,
            };
            return Err(error(given).in_field("paths"));
        }
        if scope.covers_nothing() {
            return Err(ValueError::OnlyExclusions.in_field("paths"));
        }
        Ok(scope)
    }

    /// An earlier release took patterns that are now refused. A scope with one of those covers nothing.
    pub fn stored(patterns: Vec<String>) -> Self {
        let (mut scope, mut bytes_left) = (Self::default(), MAX_BYTES);
        let is_clear = patterns.iter().all(|pattern| scope.add(pattern.clone(), &mut bytes_left).is_ok());
        if is_clear { scope } else { Self { patterns, ..Self::default() } }
    }

    fn add(&mut self, pattern: String, bytes_left: &mut usize) -> Result<(), PatternError> {
        match pattern.strip_prefix('!') {
            Some(exclusion) => self.excluded.add(0, pattern::exclusions(exclusion.trim_start(), bytes_left)?),
            None => self.included.add(0, pattern::inclusions(&pattern, bytes_left)?),
        }
        self.patterns.push(pattern);
        Ok(())
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// With no patterns it covers every file, but for those that configure the gate.
    pub fn is_unlimited(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn covers_nothing(&self) -> bool {
        self.included.iter().next().is_none() && !self.is_unlimited()
    }

    /// Unlike in git, an exclusion wins wherever it stands, since that is how a voter reads it.
    pub fn covers(&self, file: &FilePath) -> bool {
        let names_it = |_, glob: &Glob| file.gate_file.is_none() || glob.gate_file == file.gate_file;
        let is_included =
            (self.is_unlimited() && file.gate_file.is_none()) || !self.included.owners(file, names_it).is_empty();
        is_included && self.excluded.owners(file, |_, _| true).is_empty()
    }

    /// Roughly, in bytes of memory.
    pub fn weight(&self) -> usize {
        let globs = self.included.iter().chain(self.excluded.iter()).map(|(_, glob)| glob.weight());
        size_of::<Self>() + self.patterns.iter().map(String::len).chain(globs).sum::<usize>()
    }
}

#[cfg(test)]
mod tests;
