//! What a webhook is told, in each format.

use chrono::Utc;
use serde_json::{Value, json};
use url::Url;

use crate::api::export::{Payload, WebhookData};
use crate::domain::{Event, EventKind, Proposal, Status, text, words};
use crate::store::{Delivery, WebhookFormat};

/// Of one block, escaped. Slack refuses one of over 3,000 characters.
const SLACK_CHARACTERS: usize = 1_500;

pub fn about(Delivery { to, event, proposal, .. }: &Delivery) -> Value {
    let status = event.kind.new_status().unwrap_or(Status::Voting);
    let link = to.panel_url.as_ref().map(|panel| link(panel, event));
    match (*to.format, &event.kind) {
        (WebhookFormat::Json, kind) => json!(Payload {
            r#type: match (kind, status) {
                (EventKind::UnapprovedChange(_), _) => event.raw.kind.clone(),
                (_, Status::Voting) => "proposal.opened".to_owned(),
                _ => format!("proposal.{status}"),
            },
            timestamp: event.at,
            data: WebhookData { event: event.clone().into(), proposal: proposal.clone().map(Into::into), url: link },
        }),
        (WebhookFormat::Slack, EventKind::UnapprovedChange(change)) => {
            let summary = format!("Changed by {}.", event.actor.label());
            slack("Files were changed without approval", link.as_deref(), [&summary, &change.to_string()])
        }
        (WebhookFormat::Slack, _) => {
            let id = event.proposal_id.unwrap_or_default();
            let title = format!("Proposal #{id} {}", headline(status));
            let [summary, prompt] =
                proposal.as_ref().map(|it| [summary(status, event, it), it.prompt.clone()]).unwrap_or_default();
            slack(&title, link.as_deref(), [&prompt, &summary])
        }
    }
}

pub fn test(format: WebhookFormat) -> Value {
    match format {
        WebhookFormat::Json => json!(Payload { r#type: "webhook.test".into(), timestamp: Utc::now(), data: json!({}) }),
        WebhookFormat::Slack => slack("Voter can reach this channel.", None, []),
    }
}

/// A sign-in proxy or WithVibe's own page may stand at the address, so only `/ui` is built upon.
fn link(panel: &Url, event: &Event) -> String {
    let base = panel.as_str().trim_end_matches('/');
    match event.proposal_id {
        Some(id) if base.ends_with("/ui") => format!("{base}/proposal/{id}"),
        _ => panel.to_string(),
    }
}

/// Completes "Proposal #7 …".
fn headline(status: Status) -> String {
    match status {
        Status::Voting => "needs your vote".to_owned(),
        Status::Expired | Status::Failed => status.to_string(),
        _ => format!("was {status}"),
    }
}

fn summary(status: Status, event: &Event, proposal: &Proposal) -> String {
    let (lead, why) = match status {
        Status::Voting => {
            let window = words::duration((proposal.voting_ends_at - proposal.created_at).num_seconds());
            return format!("From {}, and open for {window}.", proposal.proposer);
        }
        Status::Approved | Status::Rejected | Status::Expired => (None, &proposal.decision_reason),
        Status::Applied => {
            (proposal.comparison.as_ref().map(|it| format!("Its diff: {it}.")), &proposal.applied_summary)
        }
        Status::Failed => (None, &proposal.outcome_reason),
        Status::Withdrawn => (Some(format!("By {}.", event.actor)), &proposal.outcome_reason),
    };
    lead.iter().chain(why).map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// Slack makes links of the addresses in `mrkdwn` and in the top `text`, which notifications show. So those hold only
/// our own `title`, and whatever `users` wrote goes as `plain_text`.
fn slack<const N: usize>(title: &str, link: Option<&str>, users: [&str; N]) -> Value {
    let linked = link.map(|link| format!("<{}|{title}>", escaped(&link.replace('|', "%7C"), usize::MAX)));
    let heading = json!({ "type": "mrkdwn", "text": linked.as_deref().unwrap_or(title), "verbatim": true });
    let plain =
        |text: String| json!({ "type": "plain_text", "text": escaped(&text, SLACK_CHARACTERS), "emoji": false });
    let texts = users.into_iter().map(text::one_line).filter(|text| !text.is_empty()).map(plain);
    let blocks: Vec<_> =
        [heading].into_iter().chain(texts).map(|text| json!({ "type": "section", "text": text })).collect();
    json!({ "text": title, "blocks": blocks, "unfurl_links": false, "unfurl_media": false })
}

/// Slack wants these three as entities in any text. The cut never splits an entity.
fn escaped(text: &str, limit: usize) -> String {
    let mut escaped = String::new();
    let mut length = 0;
    for character in text::escape_invisible(text).chars() {
        if length >= limit {
            escaped.push('…');
            break;
        }
        let start = escaped.len();
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            other => escaped.push(other),
        }
        length += escaped[start..].encode_utf16().count();
    }
    escaped
}
