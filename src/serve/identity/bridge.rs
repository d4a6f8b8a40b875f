//! Tells WithVibe's MCP bridge from the env's own app and the agent's shell, which can send any header they like.
//! Only the address that a connection comes from can do that.

use std::net::IpAddr;
use std::time::Duration;

use tokio::net::lookup_host;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use crate::serve::problem::Problem;

/// Docker gives the address of a container that is gone to the next one.
const MAX_AGE: Duration = Duration::from_secs(1);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);

/// The addresses, or why there are none.
type DnsResult = Result<Vec<IpAddr>, String>;

pub struct Bridge {
    host: &'static str,
    /// The last addresses, and when they were asked for. Whoever holds the lock asks for all who wait.
    known: Mutex<Option<(Instant, DnsResult)>>,
}

impl Bridge {
    pub fn at(host: &'static str) -> Self {
        Self { host, known: Mutex::default() }
    }

    /// A refusal always rests on a lookup that began after the request, as the container may be new.
    pub async fn check(&self, peer: IpAddr) -> Result<(), Problem> {
        let (arrived, host) = (Instant::now(), self.host);
        let mut known = self.known.lock().await;
        let addresses = match &*known {
            Some((at, Ok(addresses))) if addresses.contains(&peer) && at.elapsed() < MAX_AGE => return Ok(()),
            Some((at, addresses)) if *at >= arrived => addresses,
            _ => &known.insert((Instant::now(), addresses_of(host).await)).1,
        };
        match addresses {
            Ok(addresses) if addresses.contains(&peer) => Ok(()),
            Ok(_) => Err(Problem::forbidden(format!(
                "The tools answer only WithVibe's MCP bridge, and this came from {peer}, which is not {host}. \
                 If the bridge does connect from there, an admin should set VOTER_WITHVIBE_URL to WithVibe's API."
            ))),
            Err(cause) => Err(Problem::unavailable(format!(
                "Voter cannot tell that this came through WithVibe's MCP bridge, as it cannot look up {host} \
                 ({cause}). If this lasts, an admin should set VOTER_WITHVIBE_URL to WithVibe's API."
            ))),
        }
    }
}

async fn addresses_of(host: &str) -> DnsResult {
    let found = timeout(LOOKUP_TIMEOUT, lookup_host((host, 0))).await.map_err(|_| "no answer in time")?;
    Ok(found.map_err(|error| error.to_string())?.map(|address| address.ip().to_canonical()).collect())
}
