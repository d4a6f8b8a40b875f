//! Who belongs to a board.

use std::collections::{HashMap, HashSet};

use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use unicode_normalization::UnicodeNormalization;

use super::principal::id_key;
use super::{Credential, CredentialKind, Refusal, SecretHash, Time, UserId, ValueError, same_id, text};

/// The ids under which the feed and the exports show what is no person.
const RESERVED_NAMES: [&str; 4] = ["ai", "admin", "team", "system"];

#[derive(Debug, Clone)]
pub struct Member {
    pub id: UserId,
    pub added_at: Time,
    pub is_admin: bool,
}

/// All that a server needs to know who is calling.
#[derive(Debug, Default)]
pub struct Roster {
    /// When the board got its first member.
    pub founded_at: Option<Time>,
    /// Those who are members now, in the order in which they came.
    pub members: Vec<Member>,
    pub member_keys: HashSet<String>,
    /// With the sessions and tokens that were revoked, so that their holders can be told why.
    pub credentials: HashMap<SecretHash, Credential>,
}

impl Roster {
    pub fn has_member(&self, id: &str) -> bool {
        self.member_keys.contains(&id_key(id))
    }

    pub fn is_admin(&self, user: &UserId) -> bool {
        self.members.iter().any(|member| member.is_admin && member.id == *user)
    }

    /// Those of one kind that still admit somebody, oldest first.
    pub fn valid(&self, kind: CredentialKind, now: Time) -> Vec<&Credential> {
        let mut found: Vec<_> =
            self.credentials.values().filter(|it| it.kind == kind && it.check(now).is_ok()).collect();
        found.sort_by_key(|credential| credential.created_at);
        found
    }

    pub fn held_by(&self, member: &UserId, kind: CredentialKind, now: Time) -> Vec<&Credential> {
        self.valid(kind, now).into_iter().filter(|credential| credential.belongs_to(member)).collect()
    }

    /// Whether somebody who is locked out can turn to an admin who is not. `user` is who that is, if it is known.
    pub fn has_admin_for(&self, user: Option<&UserId>, now: Time) -> bool {
        let mut signed_in = self.valid(CredentialKind::Session, now).into_iter().filter_map(|it| it.member.as_ref());
        signed_in.any(|other| Some(other) != user && self.is_admin(other))
    }
}

/// A name as somebody types it, to look a member up by.
pub fn member_id(raw: &str) -> Result<UserId, Refusal> {
    Ok(text::NAME.required(Some(&text::one_line(&raw.nfc().collect::<String>())))?.into())
}

/// A name for a new member. It is their id too.
pub fn new_member_id(raw: &str) -> Result<UserId, Refusal> {
    let name = text::display_name(&member_id(raw)?)?;
    let error = if RESERVED_NAMES.iter().any(|reserved| look_alike(reserved, &name)) {
        ValueError::ReservedName
    } else if text::find_invisible(&name).is_some() || appearance(&name).is_empty() {
        ValueError::Expected("free of invisible characters")
    } else if UserId::parse(&name).is_err() {
        ValueError::Expected("a person's name, and no variable")
    } else {
        return Ok(name.into());
    };
    Err(error.in_field(text::NAME.name))
}

/// Whether only letter case, the form of an accent, or characters that draw nothing tell two names apart.
pub fn look_alike(one: &str, other: &str) -> bool {
    same_id(&appearance(one), &appearance(other))
}

fn appearance(name: &str) -> String {
    const BLANK_BRAILLE: char = '\u{2800}';
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    text::one_line(&name.replace(BLANK_BRAILLE, " ").replace(|character| ignorable.contains(character), ""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Membership, Principal};

    #[test]
    fn a_stranger_is_turned_away_only_among_members() {
        for principal in [Principal::Person("ada".into()), Principal::Agent("ada".into())] {
            let admits =
                |members_only, is_member| Membership { members_only, is_member, is_admin: false }.admit(&principal);
            assert!(admits(true, true).is_ok() && admits(false, false).is_ok() && admits(true, false).is_err());
        }
    }

    #[test]
    fn an_admins_agent_is_no_admin() {
        let standing = Membership { members_only: true, is_member: true, is_admin: true };
        let principals =
            [Principal::Person("ada".into()), Principal::Admin, Principal::Agent("ada".into()), Principal::Ci];
        assert_eq!(principals.map(|it| standing.check_admin(&it).is_ok()), [true, true, false, false]);
    }

    #[test]
    fn a_name_is_tidied() {
        assert_eq!(&*new_member_id(" E\u{301}va  L\r\n").unwrap(), "Éva L");
    }

    #[test]
    fn nobody_is_named_like_the_feed_or_invisibly_like_another() {
        for name in ["AI", "Team", " admin", "SYSTEM", "the agent", "", "ada\u{200B}", "ada\x1b[0m", "$USER"] {
            assert!(new_member_id(name).is_err(), "{name:?}");
        }
    }
}
