//! `voter webhook`.

use anyhow::{Context, anyhow};
use clap::{Args, Subcommand};
use url::Url;

use super::print;
use super::settings::{DatabaseArgs, choice, trimmed};
use crate::domain::words::count;
use crate::resolve::webhook::{printable, send_test};
use crate::store::{Webhook, WebhookFormat};
use crate::web_client::parse_url;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: WebhookCommand,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(Subcommand)]
enum WebhookCommand {
    /// Send all that happens from now on to an address
    #[command(
        after_help = "Example:\n  voter webhook add \"$SLACK_URL\" --format slack --panel-url https://voter.example.com/ui"
    )]
    Add {
        // Read later, since clap would repeat a bad one, and it may be a secret.
        url: String,
        /// `json` (Standard Webhooks) or `slack`
        #[arg(long, default_value = "json", value_parser = choice::<WebhookFormat>)]
        format: WebhookFormat,
        /// Where people open the panel, for a link in each message
        #[arg(long, value_name = "URL", value_parser = parse_url)]
        panel_url: Option<Url>,
    },
    /// Show each webhook, what it has yet to get, and its last error
    #[command(after_help = "Example:\n  voter webhook list")]
    List,
    /// Send a test message now
    #[command(after_help = "Example:\n  voter webhook test 1")]
    Test {
        #[arg(value_parser = trimmed::<i64>)]
        id: i64,
    },
    /// Pass over a webhook's next event, which its receiver will not take
    #[command(after_help = "Example:\n  voter webhook skip 1")]
    Skip {
        #[arg(value_parser = trimmed::<i64>)]
        id: i64,
    },
    /// Send again to a webhook that has stopped or is backing off, from where it left off
    #[command(after_help = "Example:\n  voter webhook resume 1 --url \"$NEW_SLACK_URL\"")]
    Resume {
        #[arg(value_parser = trimmed::<i64>)]
        id: i64,
        /// Its new address
        #[arg(long)]
        url: Option<String>,
    },
    /// Stop sending to a webhook, for good
    #[command(after_help = "Example:\n  voter webhook remove 1")]
    Remove {
        #[arg(value_parser = trimmed::<i64>)]
        id: i64,
    },
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.database.open().await?;
        let unknown = |id| format!("there is no webhook {id}; see `voter webhook list`");
        let find = async |id| {
            let found = store.webhooks().await?.into_iter().find(|webhook| webhook.id == id);
            found.with_context(|| unknown(id))
        };
        match self.command {
            WebhookCommand::Add { url, format, panel_url } => {
                let url = address(&url)?;
                let secret: [u8; 32] = rand::random();
                let id = store.add_webhook(&url, format, panel_url.as_ref(), &secret).await?;
                print(format_args!("Added webhook {id}. Try it with `voter webhook test {id}`."))?;
                if matches!(format, WebhookFormat::Json) {
                    print(format_args!("Its signing secret is shown only now:\n{}", printable(&secret)))?;
                }
            }
            WebhookCommand::List => {
                let webhooks = store.webhooks().await?;
                webhooks.iter().try_for_each(|webhook| print(described(webhook)))?;
                if webhooks.is_empty() {
                    print("No webhooks. Add one with `voter webhook add URL`.")?;
                }
            }
            WebhookCommand::Test { id } => {
                let recipient = store.recipient(id).await?.with_context(|| unknown(id))?;
                let sent = send_test(&recipient).await;
                sent.map_err(|error| anyhow!("webhook {id} did not take the test: {error}"))?;
                print(format_args!("Webhook {id} took the test."))?;
            }
            WebhookCommand::Skip { id } => {
                let is_stopped = find(id).await?.is_stopped;
                let event = store.skip_event(id).await?.with_context(|| format!("webhook {id} has nothing pending"))?;
                let about = event.proposal_id.map(|proposal| format!(" of #{proposal}")).unwrap_or_default();
                print(format_args!("Webhook {id} will not get event {}: {}{about}.", event.id, event.raw.kind))?;
                if is_stopped {
                    print(format_args!("It stays stopped until `voter webhook resume {id}`."))?;
                }
            }
            WebhookCommand::Resume { id, url } => {
                let pending = count(find(id).await?.pending, "event");
                store.resume_webhook(id, url.as_deref().map(address).transpose()?.as_ref()).await?;
                print(format_args!("Resumed webhook {id}, with {pending} pending. Sending starts within a minute."))?;
            }
            WebhookCommand::Remove { id } => match store.remove_webhook(id).await?.with_context(|| unknown(id))? {
                0 => print(format_args!("Removed webhook {id}."))?,
                pending => print(format_args!("Removed webhook {id}, with {} unsent.", count(pending, "event")))?,
            },
        }
        Ok(())
    }
}

fn address(text: &str) -> anyhow::Result<Url> {
    parse_url(text).map_err(|problem| anyhow!("cannot use this URL: {problem}"))
}

pub fn described(webhook: &Webhook) -> String {
    let Webhook { id, format, pending, failures, skipped, .. } = webhook;
    let mut health = match (&webhook.last_error, webhook.next_try_at) {
        (Some(error), _) if webhook.is_stopped => format!("stopped: {error}"),
        (Some(error), Some(next)) => {
            format!("failing: {error} ({}; next try at {})", count(*failures, "time"), next.format("%F %T UTC"))
        }
        _ => "ok".to_owned(),
    };
    if !skipped.is_empty() {
        let events: Vec<_> = skipped.iter().map(i64::to_string).collect();
        health = format!("{health}  skipped events: {}", events.join(", "));
    }
    format!("{id}  {format}  {}  {pending} pending  {health}", webhook.address())
}

pub fn as_json(webhook: &Webhook) -> serde_json::Value {
    let Webhook { id, format, pending, failures, last_error, is_stopped, skipped, .. } = webhook;
    serde_json::json!({
        "id": id, "address": webhook.address(), "format": format, "pending": pending, "failures": failures,
        "last_error": last_error, "next_try_at": webhook.next_try_at, "stopped": is_stopped, "skipped": skipped,
    })
}
