//! Asks WithVibe whose sign-in cookie this is, and whether they belong to the workspace.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use super::bridge::Bridge;
use crate::domain::{Principal, UserId, text};
use crate::serve::fair_queue::FairQueue;
use crate::serve::problem::Problem;
use crate::store::Store;
use crate::web_client;

const COOKIE: &str = "withvibe_session";
/// The names that WithVibe's own Docker install gives its API, and its database. An env's service that takes the first
/// as its network alias gets members' cookies, and can vouch for anyone.
const STOCK_API: &str = "api.withvibe";
const STOCK_DATABASE: &str = "postgres";
const API_TIMEOUT: Duration = Duration::from_secs(3);
/// A member who is removed can read and vote for this long.
const REMEMBERED_FOR: Duration = Duration::from_mins(1);
const MAX_REMEMBERED: u64 = 1_000;
/// About unfamiliar cookies, at once.
const MAX_QUESTIONS: usize = 4;
const MAX_ANSWER_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub struct WithVibe {
    api: Arc<Api>,
    /// By the cookie's hash. Only members stay, so that whoever has just joined can vote at once.
    members: Cache<[u8; 32], UserId>,
    /// Cookies that were a member's when last asked about. They wait for no turn.
    familiar: Cache<[u8; 32], ()>,
}

struct Api {
    client: reqwest::Client,
    url: Url,
    workspace: Option<String>,
    store: Store,
    /// Only in a stock install is it known where the bridge connects from. A wrong guess would lock the agent out.
    bridge: Option<Bridge>,
    /// Or made-up cookies would keep the API from answering for members.
    fair_queue: FairQueue,
}

#[derive(Deserialize)]
struct Account {
    id: String,
    email: Option<String>,
    name: Option<String>,
}

impl WithVibe {
    pub fn new(
        url: Option<Url>,
        database_host: &str,
        workspace: Option<String>,
        store: Store,
    ) -> reqwest::Result<Self> {
        let is_stock = url.is_none() && database_host.eq_ignore_ascii_case(STOCK_DATABASE);
        let (url, bridge) =
            (url.unwrap_or_else(|| Self::default_url(database_host)), is_stock.then(|| Bridge::at(STOCK_API)));
        let client = web_client::builder(&url, API_TIMEOUT).no_proxy().build()?;
        let api = Arc::new(Api { client, url, workspace, store, bridge, fair_queue: FairQueue::new(MAX_QUESTIONS) });
        let members = Cache::builder().max_capacity(MAX_REMEMBERED).time_to_live(REMEMBERED_FOR);
        Ok(Self {
            api,
            members: members.eviction_policy(EvictionPolicy::lru()).build(),
            familiar: Cache::new(MAX_REMEMBERED),
        })
    }

    /// A development install runs its API on the machine that has the database.
    fn default_url(database_host: &str) -> Url {
        let mut url = Url::parse(&format!("http://{STOCK_API}:4000")).expect("a valid address");
        if let Ok(address) = database_host.trim_matches(['[', ']']).parse() {
            let _ = url.set_ip_host(address);
        } else if database_host.eq_ignore_ascii_case("host.docker.internal") {
            let _ = url.set_host(Some(database_host));
        }
        url
    }

    pub(super) async fn check_bridge(&self, peer: IpAddr) -> Result<(), Problem> {
        let Some(bridge) = &self.api.bridge else { return Ok(()) };
        bridge.check(peer).await
    }

    pub(super) async fn member(&self, headers: &HeaderMap, peer: IpAddr) -> Result<UserId, Problem> {
        let session = super::cookie(headers, COOKIE).ok_or_else(|| {
            Problem::unauthorized("You are not signed in to WithVibe. Sign in, and open the panel there.")
        })?;
        let (Self { api, members, familiar }, hash) = (self.clone(), Sha256::digest(&session).into());
        if let Some(member) = members.get(&hash).await {
            return Ok(member);
        }
        let permit = if familiar.contains_key(&hash) { None } else { Some(api.fair_queue.take(peer).await?) };
        // A task goes on when a browser gives up waiting, so that the next request has the answer.
        let ask = async move {
            let member = members.try_get_with(hash, api.member(&session)).await;
            drop(permit);
            match &member {
                Ok(_) => familiar.insert(hash, ()).await,
                Err(problem) if problem.is_transient() => {}
                Err(_) => familiar.invalidate(&hash).await,
            }
            // Or the cache would evict only now and then.
            members.run_pending_tasks().await;
            member
        };
        tokio::spawn(ask).await.map_err(|_| unreachable("the check was cut off"))?.map_err(Arc::unwrap_or_clone)
    }
}

impl Api {
    async fn member(&self, session: &str) -> Result<UserId, Problem> {
        let workspace = self.workspace.as_deref().ok_or_else(|| {
            Problem::unavailable("Voter cannot tell who is a member, because WORKSPACE_ID is not set.")
        })?;
        let account = account_in(self.get(&["auth", "me"], session).await?).await?;
        let membership = self.get(&["workspaces", workspace], session).await?;
        match membership.status() {
            // It may be too long to read whole.
            StatusCode::OK if start_of(membership).await?.trim_ascii_start().starts_with(b"{") => {}
            StatusCode::OK => return Err(failed("its answer was not a workspace")),
            StatusCode::FORBIDDEN | StatusCode::NOT_FOUND => {
                return Err(Problem::forbidden("Your WithVibe account is not a member of this workspace."));
            }
            status => return Err(unexpected(status)),
        }

        let mut names = [account.name, account.email].into_iter().flatten();
        let name = names.find_map(|name| text::display_name(&text::clip(name.trim(), text::NAME.limit)).ok());
        if let Some(name) = name
            && let Err(outage) = self.store.set_name(&Principal::Person(account.id.clone().into()), name).await
        {
            tracing::warn!("{outage}");
        }
        Ok(account.id.into())
    }

    async fn get(&self, path: &[&str], session: &str) -> Result<reqwest::Response, Problem> {
        let mut url = self.url.clone();
        url.path_segments_mut().expect("an http address has a path").pop_if_empty().push("api").extend(path);
        let mut cookie = HeaderValue::try_from(format!("{COOKIE}={session}")).map_err(|_| not_recognised())?;
        cookie.set_sensitive(true);
        let sent = self.client.get(url).header(header::COOKIE, cookie).send().await;
        sent.map_err(|error| failed(&web_client::cause(error)))
    }
}

async fn start_of(mut response: reqwest::Response) -> Result<Vec<u8>, Problem> {
    let mut body = Vec::new();
    while body.len() <= MAX_ANSWER_BYTES
        && let Some(chunk) = response.chunk().await.map_err(|error| failed(&web_client::cause(error)))?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

async fn account_in(response: reqwest::Response) -> Result<Account, Problem> {
    if response.status() != StatusCode::OK {
        return Err(unexpected(response.status()));
    }
    let body = start_of(response).await?;
    if body.is_empty() {
        return Err(Problem::unauthorized(
            "WithVibe's answer about your sign-in was empty, as it is for a deleted account. Sign in again.",
        ));
    }
    let account = serde_json::from_slice::<serde_json::Map<_, _>>(&body).ok();
    let account = account.and_then(|fields| Account::deserialize(fields).ok());
    let checked = |account: Account| Some(Account { id: text::USER_ID.required(Some(&account.id)).ok()?, ..account });
    account.and_then(checked).ok_or_else(|| failed("its answer was not an account"))
}

fn unexpected(status: StatusCode) -> Problem {
    match status {
        StatusCode::UNAUTHORIZED => not_recognised(),
        _ if status.is_redirection() => failed("it answered with a redirect"),
        _ => failed(&format!("it answered {status}")),
    }
}

fn not_recognised() -> Problem {
    Problem::unauthorized("WithVibe does not recognise your sign-in. It may have expired: sign in again.")
}

fn failed(cause: &str) -> Problem {
    tracing::warn!("cannot verify a voter at VOTER_WITHVIBE_URL: {cause}");
    unreachable(cause)
}

fn unreachable(cause: &str) -> Problem {
    Problem::unavailable(format!(
        "Voter cannot ask WithVibe who you are ({cause}). If this lasts, an admin should set \
         VOTER_WITHVIBE_URL to WithVibe's API, with an ENV line in an image derived from Voter's."
    ))
}

#[cfg(test)]
mod tests {
    use super::WithVibe;
    use crate::store::Address;

    #[test]
    fn the_api_is_found_from_the_database_host() {
        for (database, api) in [
            ("postgres", "http://api.withvibe:4000/"),
            ("host.docker.internal", "http://host.docker.internal:4000/"),
            ("192.0.2.7", "http://192.0.2.7:4000/"),
            ("[2001:db8::7]", "http://[2001:db8::7]:4000/"),
        ] {
            let address = Address::new(&format!("postgres://voter@{database}/voter"), None).unwrap();
            assert_eq!(WithVibe::default_url(address.host()).as_str(), api);
        }
    }
}
