//! SQL for the shapes that several queries return. Each builds the JSON of a type in `domain`.

/// `Rules`, as the board has them now.
macro_rules! rules {
    () => {
        "(SELECT to_json(r) FROM (
            SELECT vote_window_seconds, required_approvals, required_rejections, quorum,
                   proposer_may_approve, rule_changes_need_vote
            FROM settings WHERE id = 1) r)"
    };
}

/// `Person`.
macro_rules! person {
    ($id:literal) => {
        concat! {
            "(SELECT to_json(r) FROM (SELECT ", $id, " AS id,
(SELECT name FROM person WHERE person.id = ", $id, ") AS name) r)"
        }
    };
}

/// `Event`, from `feed_event e`.
macro_rules! event {
    () => {
        concat! {
            "(SELECT to_json(r) FROM (
SELECT e.id, e.at, e.kind, e.proposal_id, e.detail, ", person!("e.actor"), " AS actor) r)"
        }
    };
}

/// `Proposal`, from `proposal p`. A `listed` one has a character more than `Proposal::shortened` keeps.
///
/// A `failed` row with no `outcome_at` is the Node plugin's: it wrote the failure's reason over
/// the verdict's, which survives only in the feed.
macro_rules! proposal {
    (whole) => {
        proposal!("p.prompt, p.details")
    };
    // In any other encoding, `left` may cut a character in two.
    (listed) => {
        proposal!(
            "CASE getdatabaseencoding() WHEN 'UTF8' THEN left(p.prompt, 4001) ELSE p.prompt END AS prompt,
             CASE getdatabaseencoding() WHEN 'UTF8' THEN left(p.details, 8001) ELSE p.details END AS details"
        )
    };
    ($text:literal) => {
        concat! {
            "(SELECT to_json(r) FROM (SELECT
                p.id, p.status, ", $text, ", p.paths, p.revises, p.rule_changes, p.rules,
                p.created_at, p.voting_ends_at, p.resolved_at,
                p.applied_summary, p.commit_sha, p.preview_url,
                ", person!("coalesce(p.proposer, 'ai')"), " AS proposer,
                ARRAY(
                    SELECT to_json(b) FROM (
                        SELECT ", person!("v.voter"), " AS voter, v.vote, v.comment, v.at,
                            v.at <= CASE WHEN p.rules IS NOT NULL OR p.status = 'voting' THEN p.voting_ends_at
                                         ELSE coalesce(p.resolved_at, p.updated_at) END AS counted
                        FROM vote v WHERE v.proposal_id = p.id ORDER BY v.id) b
                ) AS ballots,
                CASE WHEN p.status = 'failed' AND p.outcome_at IS NULL THEN ", verdict_event!("substr(kind, 10)"), "
                     WHEN p.status IN ('rejected', 'expired') THEN p.status
                     WHEN p.status IN ('approved', 'applied', 'failed') THEN 'approved'
                     WHEN p.status = 'withdrawn' AND p.resolved_at IS NOT NULL THEN 'approved'
                END AS verdict,
                CASE WHEN p.status = 'failed' AND p.outcome_at IS NULL THEN ", verdict_event!("detail ->> 'reason'"), "
                     ELSE p.decision_reason
                END AS decision_reason,
                CASE WHEN p.status = 'failed' AND p.outcome_at IS NULL THEN p.decision_reason
                     ELSE p.outcome_reason
                END AS outcome_reason,
                CASE WHEN p.status IN ('applied', 'failed', 'withdrawn') THEN coalesce(p.outcome_at, p.updated_at)
                END AS outcome_at
            ) r)"
        }
    };
}

macro_rules! verdict_event {
    ($column:literal) => {
        concat! {
            "(SELECT ", $column, " FROM feed_event WHERE proposal_id = p.id
                AND kind IN ('proposal_approved', 'proposal_rejected', 'proposal_expired')
              ORDER BY id + 0 LIMIT 1)"
        }
    };
}

/// The events that `webhook w` has yet to be sent, as `feed_event e`. Matches a partial index.
macro_rules! unsent {
    () => {
        " FROM feed_event e WHERE e.id > w.sent_through AND e.kind IN (
            'proposal_opened', 'proposal_approved', 'proposal_rejected', 'proposal_expired',
            'proposal_withdrawn', 'change_applied', 'change_failed') "
    };
}
