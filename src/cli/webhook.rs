//! `voter webhook`.

use anyhow::{Context, anyhow, ensure};
use clap::{Args, Subcommand};
use url::Url;

use super::print;
use super::settings::{Database, choice, trimmed};
use crate::domain::words::count;
use crate::resolve::webhook::{printable, send_test};
use crate::store::{Format, Webhook};
use crate::web_client::parse_url;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(Subcommand)]
enum Action {
    /// Send all that happens from now on to an address
    #[command(
        after_help = "Example:\n  voter webhook add \"$SLACK_URL\" --format slack --panel-url https://voter.example.com/ui"
    )]
    Add {
        // Read later, since clap would repeat a bad one, and it may be a secret.
        url: String,
        /// `json` (Standard Webhooks) or `slack`
        #[arg(long, default_value = "json", value_parser = choice::<Format>)]
        format: Format,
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
    /// Stop sending to a webhook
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
        match self.action {
            Action::Add { url, format, panel_url } => {
                let url = parse_url(&url).map_err(|problem| anyhow!("cannot use this URL: {problem}"))?;
                let secret: [u8; 32] = rand::random();
                let id = store.add_webhook(&url, format, panel_url.as_ref(), &secret).await?;
                print(format_args!("Added webhook {id}. Try it with `voter webhook test {id}`."))?;
                if matches!(format, Format::Json) {
                    print(format_args!("Its signing secret is shown only now:\n{}", printable(&secret)))?;
                }
            }
            Action::List => {
                let webhooks = store.webhooks().await?;
                webhooks.iter().try_for_each(|webhook| print(described(webhook)))?;
                if webhooks.is_empty() {
                    print("No webhooks. Add one with `voter webhook add URL`.")?;
                }
            }
            Action::Test { id } => {
                let recipient = store.recipient(id).await?.with_context(|| unknown(id))?;
                let sent = send_test(&recipient).await;
                sent.map_err(|failure| anyhow!("webhook {id} did not take the test: {}", failure.error))?;
                print(format_args!("Webhook {id} took the test."))?;
            }
            Action::Remove { id } => {
                ensure!(store.remove_webhook(id).await?, unknown(id));
                print(format_args!("Removed webhook {id}."))?;
            }
        }
        Ok(())
    }
}

pub fn described(webhook: &Webhook) -> String {
    let Webhook { id, format, pending, failures, .. } = webhook;
    let health = match (&webhook.last_error, webhook.next_try_at) {
        (Some(error), Some(next)) => {
            format!("failing: {error} ({}; next try at {})", count(*failures, "time"), next.format("%F %T UTC"))
        }
        _ => "ok".to_owned(),
    };
    format!("{id}  {format}  {}  {pending} pending  {health}", webhook.address())
}
