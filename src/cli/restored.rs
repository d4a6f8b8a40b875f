//! `voter restored`.

use clap::Args;

use super::print;
use super::settings::{DatabaseArgs, trimmed};
use crate::store::Store;

#[derive(Args)]
pub struct Options {
    /// How many proposal numbers to pass over: more than were given out since the backup
    #[arg(long, value_name = "COUNT", default_value_t = Store::SKIPPED_NUMBERS, value_parser = trimmed::<u32>)]
    skip: u32,
    #[command(flatten)]
    database: DatabaseArgs,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let next = self.database.open().await?.skip_numbers(self.skip).await?;
        Ok(print(format_args!("The next proposal is #{next}. If that number has been used, run this again."))?)
    }
}
