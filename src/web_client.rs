//! The HTTP client for all that Voter calls: WithVibe, webhooks, downloads, and the board from a command.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use url::{Host, Url};

#[allow(deprecated, reason = "sqlx brings ring already; the other provider would be a second, larger C library")]
fn prepare_tls() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Those that reqwest reads. A program that filters its children's environment has to be told of them.
pub const PROXY_VARIABLES: [&str; 8] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"];

/// It follows no redirect, which would carry a credential to an address that nobody chose. It takes the environment's
/// proxy, unless the address is this machine's own.
pub fn builder(url: &Url, timeout: Duration) -> ClientBuilder {
    let builder = with_certificates(url, timeout);
    // Loading the system's certificates takes longer than a call over plain http does. A proxy may need them.
    if url.scheme() == "http" && is_direct(url) { builder.tls_certs_only([]) } else { builder }
}

/// It carries no credential, so it follows redirects, which may lead from http to https.
pub async fn download(url: &Url, timeout: Duration) -> reqwest::Result<Vec<u8>> {
    let client = with_certificates(url, timeout).redirect(Policy::default()).build()?;
    Ok(client.get(url.clone()).send().await?.error_for_status()?.bytes().await?.into())
}

fn with_certificates(url: &Url, timeout: Duration) -> ClientBuilder {
    prepare_tls();
    let builder = reqwest::Client::builder()
        .user_agent(concat!("voter/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .timeout(timeout);
    if is_direct(url) { builder.no_proxy() } else { builder }
}

fn is_direct(url: &Url) -> bool {
    is_loopback(url) || PROXY_VARIABLES.iter().all(|name| std::env::var_os(name).is_none())
}

fn is_loopback(url: &Url) -> bool {
    let is_own = |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => is_own(address.into()),
        Some(Host::Ipv6(address)) => is_own(address.into()),
        None => false,
    }
}

/// Why a call failed, without its address, which may be a secret.
pub fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() {
        return "no answer in time".to_owned();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Reads an http(s) address.
pub fn parse_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("it must be an address that starts with http:// or https://")
}
