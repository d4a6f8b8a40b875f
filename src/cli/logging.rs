//! Logs, which go to stderr.

use std::io::{self, IsTerminal, Write};

use clap::Args;
use strum::EnumString;
use tracing::Level;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

use super::settings::{choice, trimmed};

#[derive(Args)]
#[command(next_help_heading = "Logs")]
#[group(id = "logs")]
pub struct Options {
    /// `text` or `json`
    #[arg(long, global = true, env = "VOTER_LOG_FORMAT", value_name = "VOTER_LOG_FORMAT")]
    #[arg(default_value = "text", value_parser = choice::<LogFormat>)]
    log_format: LogFormat,
    /// What to log, such as `debug` or `warn`
    #[arg(long, global = true, env = "RUST_LOG", value_name = "RUST_LOG")]
    #[arg(default_value = "voter=info", value_parser = trimmed::<String>)]
    log: String,
}

#[derive(Clone, Copy, EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum LogFormat {
    Text,
    Json,
}

impl Options {
    pub fn start(&self) {
        let lines = fmt::layer().with_writer(io::stderr).log_internal_errors(false);
        let lines = match self.log_format {
            LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).with_target(false).boxed(),
            LogFormat::Json => lines.json().flatten_event(true).boxed(),
        };
        // At their finer levels, other libraries print addresses and headers, which hold secrets.
        let discreet = filter_fn(|line| {
            *line.level() == Level::ERROR || ["voter", "apalis"].iter().any(|name| line.target().starts_with(name))
        });
        tracing_subscriber::registry().with(lines).with(EnvFilter::new(&self.log)).with(discreet).init();
    }

    /// Says why the program ends, whatever the filter.
    pub fn fatal(&self, error: &anyhow::Error) {
        let line = match self.log_format {
            LogFormat::Text => format!("voter: {error:#}"),
            LogFormat::Json => {
                let message = format!("{error:#}");
                serde_json::json!({ "timestamp": chrono::Utc::now(), "level": "ERROR", "message": message }).to_string()
            }
        };
        let _ = writeln!(io::stderr(), "{line}");
    }
}
