//! A guest is a browser. Its cookie is a secret, and the id that others see is derived from it.

use axum::http::{HeaderMap, HeaderValue};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use sha2::{Digest, Sha256};

use crate::domain::UserId;
use crate::serve::origin;

const COOKIE: &str = "voter_id";

pub fn returning(headers: &HeaderMap) -> Option<UserId> {
    super::cookie(headers, COOKIE).as_deref().map(public_id)
}

/// A new guest's id, and the `Set-Cookie` that keeps it.
pub fn welcome(headers: &HeaderMap) -> (UserId, HeaderValue) {
    let secret = hex::encode(rand::random::<[u8; 24]>());
    let cookie = Cookie::build((COOKIE, &secret))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .max_age(Duration::days(400))
        // On plain http a browser would drop a `Secure` cookie.
        .secure(origin::is_https(headers));
    (public_id(&secret), cookie.to_string().try_into().expect("the cookie is ASCII"))
}

fn public_id(secret: &str) -> UserId {
    format!("guest-{}", hex::encode(&Sha256::digest(secret)[..6])).into()
}
