//! Which page a browser's request came from.

use axum::http::{HeaderMap, header};
use url::{Host, Url};

/// True as well for a client that is no browser, and so names no page.
pub fn is_own(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site == "same-origin" || site == "none";
    }
    // On plain http browsers send no `Sec-Fetch-Site`. A page cannot set the headers used here.
    let Some(page) = headers.get(header::ORIGIN).or(headers.get(header::REFERER)) else {
        return true;
    };
    let Some(page) = page.to_str().ok().and_then(|page| Url::parse(page).ok()) else {
        return false;
    };
    let host = first(headers, "x-forwarded-host").or(first(headers, "host")).unwrap_or_default();
    Url::parse(&format!("{}://{host}", page.scheme())).is_ok_and(|own| own.origin() == page.origin())
}

/// True as well where there is no `Origin`.
pub fn is_loopback(headers: &HeaderMap) -> bool {
    headers.get_all(header::ORIGIN).iter().all(|origin| {
        let origin = origin.to_str().ok().and_then(|origin| Url::parse(origin).ok());
        match origin.as_ref().and_then(Url::host) {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    })
}

pub fn is_https(headers: &HeaderMap) -> bool {
    first(headers, "x-forwarded-proto").is_some_and(|scheme| scheme.eq_ignore_ascii_case("https"))
}

/// Each proxy appends to these headers, so the first entry is the browser's.
fn first<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim)
}
