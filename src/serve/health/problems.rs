//! What is wrong with a board, and what to do about it. The readiness route and `voter status` say the same.

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use crate::domain::words::count;
use crate::domain::{ProposalId, text};
use crate::store::{FailedRuling, HealthCheck, Outage, OutageKind, Webhook};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemCause {
    DatabaseUnreachable,
    DatabaseSlow,
    NoConnections,
    DiskFull,
    ReadOnly,
    Locked,
    DatabaseError,
    NoResolver,
    ResolverStuck,
    RulingFailed,
    ProposalDamaged,
    WebhookFailing,
    WebhookStopped,
}

#[derive(Clone, Serialize)]
pub struct HealthProblem {
    pub cause: ProblemCause,
    pub message: String,
    pub remedy: String,
    /// The database's or a receiver's own words. They are for admins, never for a reply.
    #[serde(skip)]
    pub detail: Option<String>,
}

impl ProblemCause {
    /// The others concern one proposal or webhook, and are no reason to turn the team away.
    pub fn stops_the_board(self) -> bool {
        !matches!(self, Self::RulingFailed | Self::ProposalDamaged | Self::WebhookFailing | Self::WebhookStopped)
    }
}

impl HealthProblem {
    fn new(cause: ProblemCause, message: impl Into<String>, remedy: impl Into<String>, detail: Option<&str>) -> Self {
        let detail = detail.map(|detail| text::headline(detail, 300));
        Self { cause, message: message.into(), remedy: remedy.into(), detail }
    }

    pub fn all(health_check: &HealthCheck) -> Vec<Self> {
        // A resolver that cannot write looks dead, and starting another would not help.
        let board =
            health_check.write_failure.as_ref().map(Self::of_outage).or_else(|| Self::of_resolver(health_check));
        let is_sound = |failed: &&FailedRuling| health_check.damaged.iter().all(|(id, _)| *id != failed.proposal_id);
        board
            .into_iter()
            .chain(health_check.damaged.iter().map(Self::of_damage))
            .chain(health_check.failed_rulings.iter().filter(is_sound).map(Self::of_ruling))
            .chain(health_check.webhooks.iter().filter_map(Self::of_webhook))
            .collect()
    }

    pub fn of_outage(outage: &Outage) -> Self {
        let (cause, message, remedy) = match outage.kind() {
            OutageKind::Unreachable => (
                ProblemCause::DatabaseUnreachable,
                "The database cannot be reached.",
                "Check that PostgreSQL is running, and that DATABASE_URL leads to it.",
            ),
            OutageKind::Timeout => (
                ProblemCause::DatabaseSlow,
                "The database does not answer in time.",
                "Check the network and the server's load, and look in pg_stat_activity for a session that is stuck.",
            ),
            OutageKind::NoConnections => (
                ProblemCause::NoConnections,
                "The database has no connection to spare.",
                "End idle sessions, or raise max_connections or the role's CONNECTION LIMIT.",
            ),
            OutageKind::DiskFull => (ProblemCause::DiskFull, "The database's disk is full.", "Free some space on it."),
            OutageKind::ReadOnly => (
                ProblemCause::ReadOnly,
                "The database is read-only.",
                "Point DATABASE_URL at the primary, or turn default_transaction_read_only off.",
            ),
            OutageKind::Locked => (
                ProblemCause::Locked,
                "Another session holds the board's lock, so nothing can be written.",
                "Find its open transaction in pg_stat_activity, and end it with pg_terminate_backend.",
            ),
            OutageKind::Damaged | OutageKind::Untranslatable | OutageKind::Rejected => (
                ProblemCause::DatabaseError,
                "The database refuses Voter's statements.",
                "Check the role's rights, and undo any change that was made to the tables by hand.",
            ),
        };
        Self::new(cause, message, remedy, Some(outage.cause()))
    }

    fn of_resolver(health_check: &HealthCheck) -> Option<Self> {
        if !health_check.has_resolver {
            let message = "No resolver is running, so deadlines and webhooks wait.";
            let remedy = "Start `voter resolve`, or run `voter resolve --once` to catch up.";
            return Some(Self::new(ProblemCause::NoResolver, message, remedy, None));
        }
        (health_check.neglected > 0).then(|| {
            let message =
                format!("A resolver is running, but has left {} overdue.", count(health_check.neglected, "vote"));
            let remedy = "Read its log and restart it, or run `voter resolve --once` to catch up.";
            Self::new(ProblemCause::ResolverStuck, message, remedy, None)
        })
    }

    fn of_damage((id, cause): &(ProposalId, String)) -> Self {
        Self::new(
            ProblemCause::ProposalDamaged,
            format!("Proposal #{id} is damaged: a value in its row or its ballots cannot be read."),
            format!("Find it with `SELECT * FROM proposal WHERE id = {id}`, and mend it or delete the row."),
            Some(cause),
        )
    }

    fn of_ruling(FailedRuling { proposal_id, failures, error }: &FailedRuling) -> Self {
        Self::new(
            ProblemCause::RulingFailed,
            format!("The deadline of #{proposal_id} cannot be ruled on; it was tried {}.", count(*failures, "time")),
            "Remove the cause, and run `voter resolve --once` or wait for the next try.",
            Some(error),
        )
    }

    fn of_webhook(webhook: &Webhook) -> Option<Self> {
        let (id, error, pending) = (webhook.id, webhook.last_error.as_deref()?, count(webhook.pending, "event"));
        let (cause, message, remedy) = if webhook.is_stopped {
            let remedy = format!("Mend its receiver, then run `voter webhook resume {id}`; or remove it.");
            (ProblemCause::WebhookStopped, format!("Webhook {id} has stopped, with {pending} pending."), remedy)
        } else {
            let remedy = format!("Mend its receiver, or pass over the event with `voter webhook skip {id}`.");
            (ProblemCause::WebhookFailing, format!("Webhook {id} is failing, with {pending} pending."), remedy)
        };
        Some(Self::new(cause, message, remedy, Some(error)))
    }
}
