//! `voter serve` and `resolve`.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, ensure};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::print;
use super::settings::{DatabaseArgs, ServerArgs};
use crate::domain::words::count;
use crate::resolve::{self, JobResult, RunMode};
use crate::run::{self, stop_on_signal};
use crate::serve;
use crate::store::{Store, WakeSocket};

pub async fn serve(server: ServerArgs, database: &DatabaseArgs) -> anyhow::Result<()> {
    let stop = stop_on_signal()?;
    let address = database.address()?;
    let host = address.host().to_owned();
    let socket = wake_socket()?;
    // The last `serve` may have died before it passed a notification on.
    socket.as_ref().inspect(|socket| socket.send());
    let store = Store::new(address).with_read_connection().with_wake_socket(socket);

    // The port opens first, so that `/health` can say what is missing.
    let wanted = SocketAddr::new(server.bind, server.port);
    let listener = serve::bind(wanted).await;
    let listener = listener.with_context(|| format!("cannot listen on {wanted} (set PORT or VOTER_BIND)"))?;
    let metrics = metrics_listener(server.metrics_address).await?;
    let config = server.config(database, &host, &store)?;
    let address = listener.local_addr()?;
    let (is_for_members, is_open) = (config.identity.is_for_members(), config.identity.is_open());

    let prepare = async {
        if stop.run_until_cancelled(store.prepare(database.retry_limits())).await.transpose()?.is_some() {
            let origin = origin(address);
            let first_step = match (is_for_members, is_open) {
                (true, _) => joining(&store, &origin).await,
                (_, true) => "\nThis board trusts everyone, agents too, as VOTER_IDENTITY is `open`.".to_owned(),
                _ => String::new(),
            };
            let _ = print(format!(
                "Voter is ready.\n  Panel:   {origin}/ui\n  Agents:  voter init --url {origin}/mcp{first_step}"
            ));
        }
        anyhow::Ok(())
    };
    let answer = async {
        serve::serve(listener, metrics, store.clone(), config, stop.clone()).await;
        Ok(())
    };
    tokio::try_join!(prepare, answer).map(drop)
}

async fn metrics_listener(address: Option<SocketAddr>) -> anyhow::Result<Option<TcpListener>> {
    let Some(address) = address else { return Ok(None) };
    let listener = serve::bind(address).await;
    let listener = listener.with_context(|| format!("cannot listen on {address} (set VOTER_METRICS_ADDRESS)"))?;
    tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
    Ok(Some(listener))
}

fn wake_socket() -> anyhow::Result<Option<WakeSocket>> {
    let socket = std::env::var_os(run::SUPERVISED).map(|_| WakeSocket::on_stdin());
    socket.transpose().with_context(|| format!("only `voter run` may set {}", run::SUPERVISED))
}

/// The first link, while the board has had no member.
async fn joining(store: &Store, origin: &str) -> String {
    match store.first_link().await {
        Ok(Some(link)) => format!(
            "\nFirst open this link, to join as the board's admin. It works for one person:\n  {}",
            link.address(&format!("{origin}/ui"))
        ),
        Ok(None) => String::new(),
        Err(error) => {
            tracing::warn!("cannot make the first link ({error}); `voter member invite` prints one");
            String::new()
        }
    }
}

fn origin(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

pub async fn resolve(database: &DatabaseArgs) -> anyhow::Result<()> {
    let stop = stop_on_signal()?;
    let store = Store::new(database.address()?).with_wake_socket(wake_socket()?);
    if stop.run_until_cancelled(store.prepare(database.retry_limits())).await.transpose()?.is_none() {
        return Ok(());
    }
    tracing::info!("the resolver is watching for deadlines");
    let log = |result| match result {
        JobResult::Ruled { .. } | JobResult::Delivered { .. } => tracing::info!("{result}"),
        JobResult::NotDelivered { .. } | JobResult::Failed { .. } => tracing::warn!("{result}"),
    };
    resolve::resolve(store, RunMode::Forever, stop, log).await
}

pub async fn resolve_once(database: &DatabaseArgs) -> anyhow::Result<()> {
    let (mut ruled, mut delivered, mut failed) = (0, 0, 0);
    let report = |result| {
        // The work goes on though nobody reads of it.
        let _ = print(&result);
        match result {
            JobResult::Ruled { .. } => ruled += 1,
            JobResult::Delivered { .. } => delivered += 1,
            JobResult::NotDelivered { .. } => {}
            JobResult::Failed { .. } => failed += 1,
        }
    };
    resolve::resolve(database.open().await?, RunMode::Once, CancellationToken::new(), report).await?;
    let _ = print(format!("Ruled on {}; delivered {}.", count(ruled, "proposal"), count(delivered, "webhook event")));
    ensure!(failed == 0, "{} failed, as listed; the next run tries again", count(failed, "job"));
    Ok(())
}
