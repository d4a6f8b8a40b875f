//! Asks the board about files that have changed. A plan counts until its receipt lands, recorded or not.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::invocation::TIMEOUT;
use super::journal::{Journal, PendingEdit};
use super::receipts::{self, ApprovedFiles};
use super::session::AgentSession;
use crate::api::watch::{Coverage, CoverageQuery};
use crate::client::receipts::Upstream;
use crate::client::{Config, Worktree};
use crate::git::Repository;

/// A new file that is gone by then was some program's temporary one.
const GRACE_PERIOD: Duration = Duration::from_millis(100);

/// Drops those of the pending edits' `files` that an approval covers or that are gone again, and tells the team of the rest.
pub async fn clear_approved(
    session: &AgentSession<'_>,
    git: &Repository,
    journal: &mut Journal,
    files: &mut Vec<String>,
) -> Result<()> {
    let Journal { snapshot, pending, .. } = journal;
    let has_config = files.iter().any(|file| file == Config::FILE);
    session.update(|it| {
        it.is_config_suspect = has_config || (it.is_config_suspect && pending.contains_key(Config::FILE));
    })?;
    if files.is_empty() {
        return Ok(());
    }
    let worktree = Worktree::new(git.clone(), &session.invocation.options.flags, session.config()?, TIMEOUT).await?;
    let Coverage { unapproved, used } = coverage(&worktree, session.invocation.run(), pending, files).await?;
    let unapproved = BTreeSet::from_iter(unapproved);
    let is_new = |file: &str| snapshot.iter().any(|now| now.dirty.get(file).is_some_and(|it| it.is_untracked));
    if unapproved.iter().any(|file| is_new(file)) {
        tokio::time::sleep(GRACE_PERIOD).await;
    }
    let is_gone = |file: &str| is_new(file) && snapshot.iter().any(|now| now.was_replaced(git, file));
    let cleared: Vec<_> = files.extract_if(.., |file| !unapproved.contains(file) || is_gone(file)).collect();
    pending.retain(|file, _| cleared.binary_search(file).is_err());
    session.update(|state| state.used.extend(&used))?;
    let Worktree { repository, config, board, .. } = &worktree;
    for id in used {
        let top = git.root.clone().unwrap_or_default();
        let approved = ApprovedFiles { id, repository: repository.clone(), top, files: cleared.clone() };
        Box::pin(receipts::stage(session, config, board, approved)).await;
    }
    let unreported: Vec<_> = files.iter().filter(|file| !pending[*file].is_reported).cloned().collect();
    if !unreported.is_empty() {
        board.report_unapproved(repository, unreported).await?;
        for (file, entry) in pending {
            entry.is_reported |= files.binary_search(file).is_ok();
        }
    }
    Ok(())
}

async fn coverage(
    Worktree { git, repository, config, board }: &Worktree,
    run: Option<String>,
    pending: &mut BTreeMap<String, PendingEdit>,
    files: &[String],
) -> Result<Coverage> {
    let ask = |pending: &BTreeMap<String, PendingEdit>, on_branch: Vec<_>| {
        let mut groups = BTreeMap::<_, Vec<String>>::new();
        for file in files {
            groups.entry((pending[file].since, pending[file].is_shared)).or_default().push(file.clone());
        }
        let questions = groups.into_iter().map(|((since, shared), files)| {
            let (repository, run, on_branch) = (Some(repository.clone()), run.clone(), on_branch.clone());
            (CoverageQuery { repository, files, age_ms: 0, shared, run, on_branch }, since)
        });
        board.coverage(questions.collect())
    };
    let (coverage, upstream) = tokio::join!(ask(pending, Vec::new()), Upstream::of(git, config));
    let coverage = coverage?;
    let Some(upstream) = upstream else { return Ok(coverage) };
    if !coverage.used.is_empty() && !upstream.record_all_landed(board, None).await?.is_empty() {
        // That approval is recorded as of now, and covers only what has landed with it.
        let (landed, now) = (upstream.entries(files).await?, SystemTime::now());
        for (file, entry) in pending.iter_mut().filter(|(file, _)| files.binary_search(file).is_ok()) {
            entry.since = if landed.get(file) == entry.edit.new.as_ref() { entry.since } else { now };
        }
    } else if coverage.unapproved.is_empty() {
        return Ok(coverage);
    }
    Ok(ask(pending, upstream.unlanded_receipts().await?).await?)
}
