//! Searching the history.

use std::cmp::Reverse;
use std::ops::Range;

use sqlx::query_scalar;

use super::rows::Verbosity;
use super::{Outage, Page, Store};
use crate::domain::{Proposal, ProposalId, Status, parse_id, text};

const APOSTROPHES: [char; 4] = ['\'', '’', '‘', 'ʼ'];
const PAGE_SIZE: usize = 25;
/// Counting further would make a common word cost a scan of the whole table.
const MAX_COUNTED: u16 = 1_000;

#[derive(Default)]
pub struct Search {
    /// Words and quoted phrases that must all occur. `#7` also stands for that proposal, and so does `7` alone.
    pub text: String,
    /// An id, a name, whole words of a name, or what comes before the `@` of either.
    pub proposer: Option<String>,
    pub status: Option<Status>,
    /// Only those whose record differs from what was approved.
    pub differs: bool,
    pub before: Option<ProposalId>,
}

pub struct SearchResults {
    pub page: Page<Proposal>,
    /// How many matches come before this page.
    pub skipped: usize,
    pub count: usize,
    /// There are more than `count`.
    pub is_count_capped: bool,
}

impl Store {
    /// Newest first.
    pub async fn history(&self, search: &Search) -> Result<SearchResults, Outage> {
        let mut newer = Vec::new();
        if let Some(before) = search.before {
            newer = self.matches(search, before, ProposalId::MAX, i64::MAX).await?;
        }
        let ids = self.matches(search, 0, search.before.unwrap_or(ProposalId::MAX), i64::from(MAX_COUNTED) + 1).await?;
        let items = self.proposals(&ids[..ids.len().min(PAGE_SIZE)], Verbosity::Listed).await?;
        let page = Page {
            items,
            newer: search.before.map(|_| newer.iter().nth_back(PAGE_SIZE).copied().unwrap_or(ProposalId::MAX)),
            older: (ids.len() > PAGE_SIZE).then(|| ids[PAGE_SIZE - 1]),
        };
        let counted = ids.len().min(MAX_COUNTED.into());
        Ok(SearchResults {
            page,
            skipped: newer.len(),
            count: newer.len() + counted,
            is_count_capped: counted < ids.len(),
        })
    }

    async fn matches(&self, search: &Search, from: i64, before: i64, limit: i64) -> Result<Vec<ProposalId>, Outage> {
        let mut terms = terms(&search.text);
        let mut ids = self.containing(search, &terms, from..before, limit).await?;
        let is_number = |term: &&str| parse_id(term).is_some() && (term.starts_with('#') || *term == search.text);
        let number = terms.iter().position(is_number).and_then(|at| parse_id(terms.remove(at)));
        if let Some(id) = number.filter(|id| (from..before).contains(id) && !ids.contains(id)) {
            ids.extend(self.containing(search, &terms, id..id + 1, 1).await?);
            ids.sort_unstable_by_key(|id| Reverse(*id));
        }
        Ok(ids)
    }

    async fn containing(
        &self,
        search: &Search,
        terms: &[&str],
        ids: Range<ProposalId>,
        limit: i64,
    ) -> Result<Vec<ProposalId>, Outage> {
        let patterns: Vec<_> = terms.iter().map(|term| like_pattern(term)).collect();
        let regexes: Vec<_> = terms.iter().filter(|term| term.contains(has_variants)).map(|term| regex(term)).collect();
        let commits: Vec<_> = terms.iter().copied().filter(|term| text::is_object_id(term)).collect();
        let abbreviations = commits.iter().flat_map(|commit| (4..commit.len()).map(|length| &commit[..length]));
        let abbreviations: Vec<_> = abbreviations.flat_map(|id| [id.to_lowercase(), id.to_uppercase()]).collect();
        // The role may not install pg_trgm, so this is a scan. A proposal's other texts are added only where `leads`
        // says that they may help. Ids go through an array, since the planner then hashes them however many they are.
        // Most of a history is `applied`, so that status is looked up for each match instead.
        let found = || {
            query_scalar!(
                "WITH wanted AS MATERIALIZED (SELECT ARRAY(SELECT lower(unnest($1::text[]))) AS patterns),
                 named AS MATERIALIZED (SELECT id, lower(name) AS name FROM person UNION ALL VALUES ('ai', 'the agent')),
                 elsewhere AS NOT MATERIALIZED (
                    SELECT proposal_id, search_text FROM vote WHERE search_text IS NOT NULL
                    UNION ALL SELECT proposal_id, search_text FROM comment
                    UNION ALL SELECT id, patch.search_text FROM proposal JOIN patch ON digest = proposed_patch
                        WHERE proposed_patch IS NOT NULL
                    UNION ALL SELECT id, patch.search_text FROM proposal JOIN patch ON digest = recorded_patch
                        WHERE recorded_patch IS NOT NULL),
                 leads AS MATERIALIZED (SELECT
                    (SELECT jsonb_object_agg(id, name) FROM named, wanted WHERE name LIKE ANY (patterns)) AS names,
                    ARRAY(SELECT proposal_id FROM elsewhere, wanted WHERE search_text LIKE ANY (patterns)) AS ids)
                 SELECT id FROM proposal_search p
                 WHERE id >= $2 AND id < $3
                    AND ($4::text IS NULL OR $4 = 'applied'
                        OR id IN (SELECT unnest(ARRAY(SELECT id FROM proposal WHERE status = $4))))
                    AND (NOT $10 OR id IN (SELECT unnest(ARRAY(SELECT id FROM proposal WHERE differing_files <> '{}'))))
                    AND ($5::text IS NULL OR starts_with(lower(proposer) || '@', lower($5) || '@') OR lower(proposer) IN (
                        SELECT lower(id) FROM named
                        WHERE strpos(' ' || name || ' ', ' ' || lower($5) || ' ') > 0 OR starts_with(name, lower($5) || '@')))
                    AND CASE WHEN CASE
                        WHEN (SELECT names IS NOT NULL OR ids <> '{}' OR $8 <> '' FROM leads) AND (
                            commit_sha = ANY ($7)
                            OR (SELECT names FROM leads) ? proposer
                            OR id IN (SELECT unnest(ids) FROM leads))
                        THEN words || as_bytes(concat_ws(E'\\n', '',
                            CASE WHEN commit_sha = ANY ($7) THEN lower($8) END,
                            (SELECT names FROM leads) ->> proposer,
                            CASE WHEN id IN (SELECT unnest(ids) FROM leads)
                                THEN (SELECT string_agg(search_text, E'\\n') FROM elsewhere WHERE proposal_id = p.id) END))
                        ELSE words
                    END LIKE ALL (ARRAY(SELECT as_bytes(unnest(patterns)) FROM wanted))
                    THEN ($4 IS DISTINCT FROM 'applied' OR $4 = (SELECT status FROM proposal WHERE id = p.id))
                        AND ($6::text[] = '{}' OR concat_ws(E'\\x01', convert_from(words, getdatabaseencoding()),
                            (SELECT names FROM leads) ->> proposer,
                            CASE WHEN id IN (SELECT unnest(ids) FROM leads)
                                THEN (SELECT string_agg(search_text, E'\\x01') FROM elsewhere WHERE proposal_id = p.id) END
                        ) ~ ALL (ARRAY(SELECT lower(unnest($6))))) END
                 ORDER BY id DESC LIMIT $9",
                &patterns,
                ids.start,
                ids.end,
                search.status.map(<&str>::from),
                search.proposer.as_deref(),
                &regexes,
                &abbreviations,
                commits.join(" "),
                limit,
                search.differs
            )
        };
        self.retry(|| found().fetch_all(&self.reads)).await
    }
}

/// Phones type curly quotes. One that is never closed runs to the end.
fn terms(text: &str) -> Vec<&str> {
    let parts = text.split(['"', '“', '”', '„']).enumerate();
    let terms = parts.flat_map(|(at, part)| part.split(move |next: char| at % 2 == 0 && next.is_whitespace()));
    terms.map(str::trim).filter(|term| !term.is_empty()).collect()
}

/// Any apostrophe stands for any other, and a space for a line break or for the marks of Markdown beside it.
fn has_variants(character: char) -> bool {
    character.is_whitespace() || APOSTROPHES.contains(&character)
}

/// It lets anything stand where there are variants. A regex, which is far slower, then checks what it found.
fn like_pattern(term: &str) -> String {
    let literal = term.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
    format!("%{}%", literal.replace(has_variants, "%"))
}

fn regex(term: &str) -> String {
    let part = |character: char| match character {
        ' ' => r"[\s\u00a0*`]+".to_owned(),
        _ if APOSTROPHES.contains(&character) => r"['\u2019\u2018\u02bc]".to_owned(),
        _ if character.is_ascii_punctuation() => format!(r"\{character}"),
        _ => character.into(),
    };
    text::one_line(term).chars().map(part).collect()
}
