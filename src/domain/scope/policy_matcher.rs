//! The files of many policies, each known by its number.

use std::collections::{BTreeSet, HashSet};

use super::file::fold;
use super::glob::Glob;
use super::glob_set::GlobSet;
use super::pattern::{self, PatternError};
use super::{FilePath, MAX_BYTES, Scope};
use crate::domain::{Refusal, ValueError};

#[derive(Debug, Default)]
pub struct PolicyMatcher {
    included: GlobSet,
    excluded: GlobSet,
}

impl PolicyMatcher {
    /// Returns the patterns tidied, and refuses any whose meaning is unclear.
    pub fn normalize(raw: &[String]) -> Result<Vec<String>, Refusal> {
        let patterns = Scope::parse(raw)?.patterns;
        guarded_globs(&patterns).map_err(|pattern| ValueError::UnclearPattern(pattern.clone()).in_field("paths"))?;
        if patterns.is_empty() { Err(ValueError::Missing.in_field("paths")) } else { Ok(patterns) }
    }

    /// With a pattern that no longer parses, it guards every file.
    pub fn add_guarded(&mut self, owner: usize, patterns: &[String]) {
        let [included, excluded] =
            guarded_globs(patterns).unwrap_or_else(|_| [vec![Glob::exclusion("**", true)], Vec::new()]);
        self.included.add(owner, included);
        self.excluded.add(owner, excluded);
    }

    /// It frees what a scope of these patterns would cover.
    pub fn add_free(&mut self, owner: usize, patterns: &[String]) {
        let Scope { included, excluded, .. } = Scope::stored(patterns.to_vec());
        self.included.add(owner, included.into_globs());
        self.excluded.add(owner, excluded.into_globs());
    }

    /// Those that have the file, among those that are wanted.
    pub fn matching(&self, file: &FilePath, is_wanted: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let included = self.included.owners(file, |owner, _| is_wanted(owner));
        if included.is_empty() {
            return included;
        }
        &included - &self.excluded.owners(file, |owner, _| included.contains(&owner))
    }

    /// Those that have one of the files, or in which a pattern of the scope names something, or their very folder. A
    /// pattern that is only wider does not.
    pub fn touched_by(&self, scope: &Scope, files: &[String]) -> BTreeSet<usize> {
        let (mut touched, mut folders) = (BTreeSet::new(), HashSet::new());
        let mut look_at =
            |path: &str| touched.extend(self.matching(&FilePath::new(path), |owner| !touched.contains(&owner)));
        for example in scope.included.iter().map(|(_, glob)| glob.example()) {
            look_at(&example);
            if example.rsplit('/').next().is_some_and(|name| !name.contains(['*', '.'])) {
                look_at(&format!("{example}/*"));
            }
            folders.insert(fold(example.trim_end_matches("/*")));
        }
        files.iter().map(String::as_str).for_each(look_at);
        if !folders.is_empty() {
            let named = self.included.iter().filter(|(_, glob)| glob.folder().is_some_and(|it| folders.contains(it)));
            touched.extend(named.map(|(owner, _)| owner));
        }
        touched
    }
}

/// The globs that include and exclude, with a scope's doubt reversed: an inclusion matches, and an exclusion does not.
/// Or else the first pattern that is unclear.
fn guarded_globs(patterns: &[String]) -> Result<[Vec<Glob>; 2], &String> {
    let (mut included, mut excluded, mut bytes_left) = (Vec::new(), Vec::new(), MAX_BYTES);
    for pattern in patterns {
        let unclear = |_: PatternError| pattern;
        match pattern.strip_prefix('!') {
            Some(exclusion) => excluded.extend(pattern::inclusions(exclusion, &mut bytes_left).map_err(unclear)?),
            None => included.extend(pattern::exclusions(pattern, &mut bytes_left).map_err(unclear)?),
        }
    }
    Ok([included, excluded])
}
