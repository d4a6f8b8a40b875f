//! A member's session cookie.

use axum::http::{HeaderMap, HeaderValue, header};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};

use crate::domain::{Board, SESSION_LIFETIME, Secret};
use crate::serve::origin;

const NAME: &str = "voter_session";
/// A browser takes a cookie of such a name only over https, and only from this very host.
const SECURE_PREFIX: &str = "__Host-";

/// Over https only the prefixed cookie counts, since a sibling host could have planted the other.
pub fn in_request(headers: &HeaderMap, board: &Board) -> Option<Secret> {
    let name = name(board);
    let plain = || super::cookie(headers, &name).filter(|_| !origin::is_https(headers));
    super::cookie(headers, &format!("{SECURE_PREFIX}{name}")).or_else(plain).as_deref().map(Secret::presented)
}

pub fn is_in_request(headers: &HeaderMap) -> bool {
    headers.get_all(header::COOKIE).iter().any(|line| String::from_utf8_lossy(line.as_bytes()).contains(NAME))
}

/// The `Set-Cookie` that answers a post. With no session, it clears the cookie.
pub fn set_cookie(headers: &HeaderMap, board: &Board, session: Option<&Secret>) -> HeaderValue {
    // Not every proxy says so, but a post's own origin does.
    let is_https = origin::is_https(headers)
        || headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let name = format!("{}{}", if is_https { SECURE_PREFIX } else { "" }, name(board));
    let cookie = Cookie::build((name, session.map_or("", Secret::expose)))
        // `__Host-` demands this path.
        .path("/")
        .http_only(true)
        // Under `Strict`, a link from a chat would open the panel signed out.
        .same_site(SameSite::Lax)
        .max_age(Duration::seconds(session.map_or(0, |_| SESSION_LIFETIME.num_seconds())))
        .secure(is_https);
    let mut value = HeaderValue::try_from(cookie.to_string()).expect("the cookie is ASCII");
    value.set_sensitive(true);
    value
}

/// Boards on one host share its cookies, whatever their port or path, so each has a name of its own.
fn name(board: &Board) -> String {
    format!("{NAME}_{:x}", board.roster.founded_at.map_or(0, |at| at.timestamp_subsec_micros()))
}
