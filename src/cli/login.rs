//! `voter login` and `voter logout`.

use clap::Args;
use url::Url;

use super::print;
use super::remote::BoardUrl;
use super::repository::note;
use crate::client::login::{self, DeviceLogin};
use crate::client::project::Project;
use crate::client::{Config, Flags, env_var};
use crate::domain::text::one_line;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    address: BoardUrl,
}

impl Options {
    pub async fn log_in(self) -> anyhow::Result<()> {
        let url = self.url()?;
        match login::saved_member(&url).await? {
            Some(member) => print(format_args!("Already logged in to {url} as {}.", one_line(&member)))?,
            None => log_in(&url).await?,
        }
        note_variable();
        Ok(())
    }

    pub async fn log_out(self) -> anyhow::Result<()> {
        let url = self.url()?;
        let had_token = login::log_out(&url).await?;
        print(if had_token { format!("Logged out of {url}.") } else { format!("Not logged in to {url}.") })?;
        note_variable();
        Ok(())
    }

    fn url(self) -> anyhow::Result<Url> {
        Ok(Flags { url: self.address.url, ..Flags::default() }.url(&Config::read(&Project::here()?.root)?))
    }
}

pub async fn log_in(url: &Url) -> anyhow::Result<()> {
    let login = DeviceLogin::start(url).await?;
    print(format_args!(
        "To log this machine in, open this link where you are signed in to the panel:\n  {}\n\
         Confirm if it shows the code {}. Waiting…",
        login.link(),
        one_line(login.code())
    ))?;
    let member = one_line(&login.finish().await?);
    Ok(print(format_args!("Logged in as {member}. Agents here now propose in your name, and can never vote."))?)
}

fn note_variable() {
    if env_var("VOTER_TOKEN").is_some() {
        note("VOTER_TOKEN is set, and commands send that in place of a saved token.");
    }
}
