//! What lets somebody in: a link, a session or an agent's token.

use chrono::TimeDelta;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use strum::{EnumString, IntoStaticStr};

use super::{Time, UserId};

/// A secret has 256 random bits, so a fast hash with no salt is enough.
pub type SecretHash = [u8; 32];

/// Far longer than OWASP advises, because each new session needs a link.
pub const SESSION_LIFETIME: TimeDelta = TimeDelta::days(90);
const SESSION_IDLE_TIMEOUT: TimeDelta = TimeDelta::days(30);
/// A session's use is stored no more often than this.
const SESSION_TOUCH_INTERVAL: TimeDelta = TimeDelta::days(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum CredentialKind {
    /// Makes the first member, who is an admin.
    FirstLink,
    /// Makes any number of members.
    Invitation,
    /// Signs one member in, once.
    Link,
    Session,
    Token,
}

#[derive(Debug, Clone)]
pub struct Credential {
    pub hash: SecretHash,
    pub kind: CredentialKind,
    /// The first link and an invitation have none.
    pub member: Option<UserId>,
    /// Of a link from the panel.
    pub made_by: Option<UserId>,
    /// The browser of a session, or the machine of a token.
    pub label: Option<String>,
    pub created_at: Time,
    pub used_at: Option<Time>,
    pub is_revoked: bool,
}

/// Why a credential admits nobody.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CredentialError {
    Used,
    Expired,
    Revoked,
}

/// It has no `Debug` and no `Display`, so that it cannot slip into a log.
#[derive(Clone)]
pub struct Secret(String);

impl CredentialKind {
    pub fn is_link(self) -> bool {
        matches!(self, Self::FirstLink | Self::Invitation | Self::Link)
    }

    pub fn lifetime(self) -> Option<TimeDelta> {
        match self {
            Self::Invitation => Some(TimeDelta::hours(1)),
            Self::Link => Some(TimeDelta::days(7)),
            Self::Session => Some(SESSION_LIFETIME),
            Self::FirstLink | Self::Token => None,
        }
    }
}

impl Secret {
    pub fn new(kind: CredentialKind, random: [u8; 32]) -> Self {
        let prefix = if kind == CredentialKind::Token { "voter_" } else { "" };
        Self(format!("{prefix}{}", hex::encode(random)))
    }

    /// What somebody showed, whatever it turns out to be.
    pub fn presented(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// The link that this session made at that moment. So its browser can show it again, though no secret is stored.
    pub fn link_made_at(&self, at: Time) -> Self {
        self.derive(&format!("link {}", at.timestamp_micros()))
    }

    /// The session that this link starts for one copy of its form. So a form that is sent twice signs in once.
    pub fn session_for(&self, nonce: [u8; 32], name: Option<&UserId>) -> Self {
        self.derive(&format!("session {} {}", hex::encode(nonce), name.map(UserId::key).unwrap_or_default()))
    }

    fn derive(&self, purpose: &str) -> Self {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        Self(hex::encode(mac.chain_update(purpose).finalize().into_bytes()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> SecretHash {
        Sha256::digest(&self.0).into()
    }
}

impl Credential {
    pub fn check(&self, now: Time) -> Result<(), CredentialError> {
        match self.kind {
            CredentialKind::Link if self.used_at.is_some() => Err(CredentialError::Used),
            _ if self.is_revoked => Err(CredentialError::Revoked),
            _ if self.expires_at().is_some_and(|end| now >= end) => Err(CredentialError::Expired),
            CredentialKind::Session if self.idle_for(now) >= SESSION_IDLE_TIMEOUT => Err(CredentialError::Expired),
            _ => Ok(()),
        }
    }

    pub fn expires_at(&self) -> Option<Time> {
        self.created_at.checked_add_signed(self.kind.lifetime()?)
    }

    pub fn belongs_to(&self, member: &UserId) -> bool {
        self.member.as_ref() == Some(member)
    }

    /// Its secret, if it is a link that this session made.
    pub fn secret_for(&self, session: &Secret) -> Option<Secret> {
        Some(session.link_made_at(self.created_at)).filter(|secret| secret.hash() == self.hash)
    }

    pub fn needs_touch(&self, now: Time) -> bool {
        self.kind == CredentialKind::Session && self.idle_for(now) >= SESSION_TOUCH_INTERVAL
    }

    fn idle_for(&self, now: Time) -> TimeDelta {
        now - self.used_at.unwrap_or(self.created_at)
    }
}

#[cfg(test)]
mod tests {
    use super::CredentialKind::{FirstLink, Invitation, Link, Session, Token};
    use super::*;

    fn day(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::days(number)
    }

    fn made_on_day_0(kind: CredentialKind, used: Option<i64>) -> Credential {
        let (hash, member, made_by, label) = Default::default();
        Credential { hash, kind, member, made_by, label, created_at: day(0), used_at: used.map(day), is_revoked: false }
    }

    #[test]
    fn each_kind_lasts_as_long_as_the_manual_says() {
        for (kind, used, end) in [
            (Invitation, None, day(0) + TimeDelta::hours(1)),
            (Link, None, day(7)),
            (Session, None, day(30)),
            (Session, Some(10), day(40)),
            (Session, Some(89), day(90)),
        ] {
            let credential = made_on_day_0(kind, used);
            assert_eq!(credential.check(end - TimeDelta::seconds(1)), Ok(()), "{credential:?}");
            assert_eq!(credential.check(end), Err(CredentialError::Expired), "{credential:?}");
        }
        assert_eq!([Token, FirstLink].map(|kind| made_on_day_0(kind, None).check(day(10_000))), [Ok(()); 2]);
    }

    #[test]
    fn a_used_link_and_anything_revoked_admit_nobody() {
        assert_eq!(made_on_day_0(Link, Some(0)).check(day(1)), Err(CredentialError::Used));
        for kind in [FirstLink, Invitation, Link, Session, Token] {
            assert_eq!(
                Credential { is_revoked: true, ..made_on_day_0(kind, None) }.check(day(0)),
                Err(CredentialError::Revoked)
            );
        }
    }

    #[test]
    fn only_a_session_is_touched_and_only_once_a_day() {
        let is_touched = |kind, now| made_on_day_0(kind, Some(5)).needs_touch(day(now));
        assert_eq!([is_touched(Session, 5), is_touched(Session, 6), is_touched(Token, 6)], [false, true, false]);
    }

    /// Stored hashes must keep matching.
    #[test]
    fn a_secret_is_all_of_its_random_bytes_and_is_stored_as_its_sha_256() {
        assert_eq!(Secret::new(Token, [0xab; 32]).expose(), format!("voter_{}", "ab".repeat(32)));
        assert_eq!(Secret::new(Link, [1; 32]).expose(), "01".repeat(32));
        assert_eq!(
            hex::encode(Secret::presented("abc").hash()),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
    }

    #[test]
    fn only_the_session_that_made_a_link_can_show_it() {
        let [maker, other] = [1, 2].map(|byte| Secret::new(Session, [byte; 32]));
        let link = Credential { hash: maker.link_made_at(day(0)).hash(), ..made_on_day_0(Invitation, None) };
        assert!(link.secret_for(&maker).is_some() && link.secret_for(&other).is_none());
    }
}
