//! Which page a browser's request came from.

use std::net::SocketAddr;

use axum::http::{HeaderMap, header};
use url::{Host, Url};

/// False as well for a client that is no browser, and so names no page.
pub fn is_foreign(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    // On plain http browsers send no `Sec-Fetch-Site`. A page cannot set the headers used here.
    let Some(page) = page(headers) else { return false };
    let is_own = |page: Url| {
        let own = Url::parse(&format!("{}://{}", page.scheme(), host(headers)));
        own.is_ok_and(
            |own| if is_port_unknown(headers) { own.host() == page.host() } else { own.origin() == page.origin() },
        )
    };
    !Url::parse(page).is_ok_and(is_own)
}

/// A proxy may have dropped the port, as nginx's `Host $host` does. A page on any port of the host then passes for ours.
pub fn is_port_unknown(headers: &HeaderMap) -> bool {
    !headers.contains_key("sec-fetch-site") && host(headers).rsplit(']').next().is_some_and(|end| !end.contains(':'))
}

/// Whether a page sent this, and [`is_foreign`] cannot tell which.
pub fn needs_token(headers: &HeaderMap) -> bool {
    let is_on_443 = |page: &str| Url::parse(page).is_ok_and(|page| page.scheme() == "https" && page.port().is_none());
    is_port_unknown(headers) && page(headers).is_some_and(|page| !is_on_443(page))
}

/// The address by which the browser reached the board, but for any prefix.
pub fn own(headers: &HeaderMap) -> String {
    format!("{}://{}", if is_https(headers) { "https" } else { "http" }, host(headers))
}

/// Whether that address works on this machine alone.
pub fn is_own_loopback(headers: &HeaderMap) -> bool {
    is_loopback_url(&own(headers))
}

fn page(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::ORIGIN).or(headers.get(header::REFERER)).map(|page| page.to_str().unwrap_or_default())
}

fn host(headers: &HeaderMap) -> &str {
    first(headers, "x-forwarded-host").or(first(headers, "host")).unwrap_or_default()
}

/// Whether a browser has reached a loopback port directly, under a name that some site may have pointed at it.
///
/// A proxy shows by its own port, or by `Via`. It cannot by `X-Forwarded-Host`, which such a page can set.
pub fn is_rebound(headers: &HeaderMap, own: SocketAddr) -> bool {
    let is_browser =
        page(headers).is_some() || first(headers, "user-agent").is_some_and(|it| it.starts_with("Mozilla/"));
    let is_foreign = |asked: Url| {
        asked.port_or_known_default() == Some(own.port())
            && asked.domain().is_some_and(|name| name.trim_end_matches('.').rsplit('.').next() != Some("localhost"))
    };
    own.ip().is_loopback()
        && is_browser
        && !headers.contains_key(header::VIA)
        && first(headers, "host").and_then(|host| Url::parse(&format!("http://{host}")).ok()).is_some_and(is_foreign)
}

/// True as well where there is no `Origin`.
pub fn is_loopback(headers: &HeaderMap) -> bool {
    headers.get_all(header::ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_loopback_url))
}

fn is_loopback_url(url: &str) -> bool {
    match Url::parse(url).ok().as_ref().and_then(Url::host) {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn is_https(headers: &HeaderMap) -> bool {
    first(headers, "x-forwarded-proto").is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"))
}

/// Each proxy appends to these headers, so the first entry is the browser's.
fn first<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim)
}
