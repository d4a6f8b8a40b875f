//! `voter run`, `serve` and `resolve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use tokio_util::sync::CancellationToken;

use super::settings::{Database, Serving};
use super::{logging, print};
use crate::domain::words::count;
use crate::resolve::{self, Outcome, Span};
use crate::run::{self, Plan, stop_on_signal};
use crate::serve;
use crate::store::Store;

pub async fn run(serving: &Serving, database: Database, logging: &logging::Options) -> anyhow::Result<ExitCode> {
    let variables = serving.variables().into_iter().chain(database.variables()).chain(logging.variables());
    let settings = variables.filter_map(|(name, value)| Some((name, value?))).collect();
    run::supervise(Plan { database_url: database.url, data_dir: database.data_dir, settings }).await
}

pub async fn serve(serving: Serving, database: &Database) -> anyhow::Result<()> {
    let stop = stop_on_signal()?;
    let address = database.address()?;
    let host = address.host().to_owned();
    let store = Store::new(address).reading_apart();

    // The port opens first, so that `/health` can say what is missing.
    let wanted = SocketAddr::new(serving.bind, serving.port);
    let listener = serve::bind(wanted).await;
    let listener = listener.with_context(|| format!("cannot listen on {wanted} (set PORT or VOTER_BIND)"))?;
    let config = serving.config(database, &host, &store)?;
    let welcome = welcome(listener.local_addr()?, config.token.is_some());

    let prepare = async {
        if stop.run_until_cancelled(store.prepare(database.patience())).await.transpose()?.is_some() {
            let _ = print(welcome);
        }
        anyhow::Ok(())
    };
    let answer = async {
        serve::serve(listener, store.clone(), config, stop.clone()).await;
        Ok(())
    };
    tokio::try_join!(prepare, answer).map(drop)
}

fn welcome(mut address: SocketAddr, needs_token: bool) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let token = if needs_token { r#" --header "Authorization: Bearer $VOTER_TOKEN""# } else { "" };
    format!(
        "Voter is ready.\n  \
           Panel:  http://{address}/ui\n  \
           Agent:  claude mcp add --transport http voter http://{address}/mcp{token}"
    )
}

pub async fn resolve(database: &Database) -> anyhow::Result<()> {
    let stop = stop_on_signal()?;
    let store = Store::new(database.address()?);
    if stop.run_until_cancelled(store.prepare(database.patience())).await.transpose()?.is_none() {
        return Ok(());
    }
    tracing::info!("the resolver is watching for deadlines");
    let log = |outcome| match outcome {
        Outcome::Ruled { .. } | Outcome::Delivered { .. } => tracing::info!("{outcome}"),
        Outcome::NotDelivered { .. } | Outcome::Failed { .. } => tracing::warn!("{outcome}"),
    };
    resolve::resolve(store, Span::Forever, stop, log).await
}

pub async fn resolve_once(database: &Database) -> anyhow::Result<()> {
    let (mut ruled, mut delivered, mut failed) = (0, 0, 0);
    let report = |outcome| {
        // The work goes on though nobody reads of it.
        let _ = print(&outcome);
        match outcome {
            Outcome::Ruled { .. } => ruled += 1,
            Outcome::Delivered { .. } => delivered += 1,
            Outcome::NotDelivered { .. } => {}
            Outcome::Failed { .. } => failed += 1,
        }
    };
    resolve::resolve(database.open().await?, Span::Once, CancellationToken::new(), report).await?;
    let _ = print(format!("Ruled on {}; delivered {}.", count(ruled, "proposal"), count(delivered, "webhook event")));
    ensure!(failed == 0, "{} failed, as listed; the next run tries again", count(failed, "job"));
    Ok(())
}
