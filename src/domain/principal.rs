//! Who is acting. The edge of a server decides that once, and nothing later guesses it from a name.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use strum::{EnumDiscriminants, EnumString, IntoStaticStr};
use unicode_normalization::UnicodeNormalization;

use super::{Refusal, ValueError, text};

/// It is stored as its kind and its id.
#[derive(Debug, Clone, PartialEq, Eq, EnumDiscriminants)]
#[strum_discriminants(
    name(PrincipalKind),
    derive(strum::Display, EnumString, IntoStaticStr),
    strum(serialize_all = "snake_case")
)]
pub enum Principal {
    Person(UserId),
    /// The agent that works for this person.
    Agent(UserId),
    AnonymousAgent,
    /// Holds the server's own token on a board with members. It may be bringing any member's work.
    Ci,
    /// Whoever runs a command that has the database. An admin in the panel is a person.
    Admin,
    /// Voter itself, ruling in the team's name.
    Team,
}

/// An id as it was spelled. Two are equal if they differ only in letter case, or in how an accent is encoded.
#[derive(Debug, Clone, Eq)]
pub struct UserId(Arc<str>);

/// A principal as people see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    pub principal: Principal,
    pub name: Option<String>,
}

impl Principal {
    pub fn stored(kind: PrincipalKind, id: String) -> Self {
        match kind {
            PrincipalKind::Person => Self::Person(id.into()),
            PrincipalKind::Agent => Self::Agent(id.into()),
            PrincipalKind::AnonymousAgent => Self::AnonymousAgent,
            PrincipalKind::Ci => Self::Ci,
            PrincipalKind::Admin => Self::Admin,
            PrincipalKind::Team => Self::Team,
        }
    }

    pub fn kind(&self) -> &'static str {
        PrincipalKind::from(self).into()
    }

    pub fn user(&self) -> Option<&UserId> {
        if let Self::Person(user) | Self::Agent(user) = self { Some(user) } else { None }
    }

    /// For showing and exporting. Without the kind it tells nobody apart: a person may be called `ai` too.
    pub fn id(&self) -> &str {
        match self {
            Self::Person(user) | Self::Agent(user) => user,
            Self::AnonymousAgent | Self::Ci => "ai",
            Self::Admin => "admin",
            Self::Team => "team",
        }
    }

    /// Like [`Principal::id`], with no copy of a user's. A board is drawn from hundreds.
    pub fn shared_id(&self) -> Arc<str> {
        self.user().map_or_else(|| self.id().into(), |user| user.0.clone())
    }

    /// What the database finds its user's rows by. Those who act for nobody share the empty one.
    pub fn key(&self) -> String {
        self.user().map(UserId::key).unwrap_or_default()
    }

    pub fn is_agent(&self) -> bool {
        matches!(self, Self::Agent(_) | Self::AnonymousAgent | Self::Ci)
    }

    /// A person and their agent are, and so are two agents that work for nobody.
    pub fn is_for_same_user(&self, other: &Self) -> bool {
        self.user() == other.user() && (self.user().is_some() || (self.is_agent() && other.is_agent()))
    }
}

impl UserId {
    /// An id as a client sends it. Blank is none, and one that a template left unfilled is nobody's.
    pub fn parse(raw: &str) -> Result<Option<Self>, Refusal> {
        let Some(id) = text::USER_ID.optional(Some(raw))? else { return Ok(None) };
        let is_placeholder =
            id.starts_with('$') || id.contains("${") || id.contains("{{") || (id.starts_with('%') && id.ends_with('%'));
        match id {
            _ if is_placeholder => Err(ValueError::Placeholder(text::headline(&id, 80))),
            _ if id.contains(char::REPLACEMENT_CHARACTER) => Err(ValueError::NotUtf8),
            id => Ok(Some(id.into())),
        }
        .map_err(|error| error.in_field(text::USER_ID.name))
    }

    pub fn key(&self) -> String {
        id_key(self)
    }
}

/// The same for all an id's spellings. Keys are stored, so this must never change.
pub fn id_key(id: &str) -> String {
    if id.is_ascii() { id.to_ascii_lowercase() } else { folded(id).collect() }
}

fn folded(id: &str) -> impl Iterator<Item = char> {
    // There and back, so that `ß` meets `SS`, and each sigma the others.
    id.nfc().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc()
}

/// Whether two ids have one key. Sign-in proxies, MCP clients and keyboards do not agree on a spelling.
pub fn same_id(one: &str, other: &str) -> bool {
    // A page makes thousands of these comparisons, and nearly all end at an ASCII letter.
    match one.bytes().zip(other.bytes()).find(|(one, other)| !one.eq_ignore_ascii_case(other)) {
        Some((one, other)) if one.is_ascii() && other.is_ascii() => false,
        None => one.len() == other.len(),
        Some(_) => folded(one).eq(folded(other)),
    }
}

impl PartialEq for UserId {
    fn eq(&self, other: &Self) -> bool {
        same_id(self, other)
    }
}

impl<T: Into<String>> From<T> for UserId {
    fn from(id: T) -> Self {
        Self(id.into().into())
    }
}

impl Deref for UserId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for UserId {
    fn as_ref(&self) -> &str {
        self
    }
}

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Actor {
    /// `name` is what the user with its id is called, if there is one.
    pub fn new(principal: Principal, name: Option<String>) -> Self {
        Self { name: name.filter(|_| principal.user().is_some()), principal }
    }

    pub fn label(&self) -> &str {
        match &self.principal {
            Principal::Person(user) | Principal::Agent(user) => self.name.as_deref().unwrap_or(user),
            Principal::AnonymousAgent | Principal::Ci => "the agent",
            Principal::Admin => "an admin",
            Principal::Team => "the team",
        }
    }

    pub fn is(&self, user: &UserId) -> bool {
        self.principal.user() == Some(user)
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label())
    }
}

impl Serialize for Actor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Actor", 3)?;
        fields.serialize_field("id", self.principal.id())?;
        fields.serialize_field("name", &self.name)?;
        fields.serialize_field("kind", self.principal.kind())?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::testing::seeded;

    #[test]
    fn an_id_that_was_not_filled_in_or_not_readable_is_nobodys() {
        for raw in ["$USER", "a-${MY_ID}", "{{ user }}", "%USERNAME%", "ren\u{FFFD}"] {
            assert!(UserId::parse(raw).is_err(), "{raw}");
        }
        for raw in ["host$", "100%", "%41da"] {
            assert_eq!(UserId::parse(raw), Ok(Some(raw.into())));
        }
    }

    #[test]
    fn neither_letter_case_nor_the_form_of_an_accent_makes_another_id() {
        for (one, other) in [("E\u{301}VA", "éva"), ("\u{212A}im", "kim"), ("ΟΔΟΣ", "οδος"), ("STRAẞE", "strasse")]
        {
            assert!(same_id(one, other), "{one}");
        }
        assert!(!same_id("éva", "eva") && !same_id("ada", "adam") && !same_id("éva", "évb"));
        assert_eq!(UserId::from("E\u{301}va Straße").key(), "éva strasse");
    }

    #[test]
    fn a_user_is_never_taken_for_what_they_are_named_after() {
        for (id, namesake) in
            [("ai", Principal::AnonymousAgent), ("team", Principal::Team), ("admin", Principal::Admin)]
        {
            let user = Principal::Agent(id.into());
            assert!(!user.is_for_same_user(&namesake) && user.key() != namesake.key());
            assert_eq!(Actor::new(user, None).label(), id);
            assert_eq!(Actor::new(namesake, Some("Ada".into())).name, None);
        }
    }

    proptest! {
        #![proptest_config(seeded(20_000))]

        #[test]
        fn ids_are_equal_exactly_where_their_keys_are(one in "[eEéÉ\u{301}\u{323}sSßİi\u{307}]{0,3}", other in "[eEéÉ\u{301}\u{323}sSßİi\u{307}]{0,3}") {
            let (one, other) = (UserId::from(one), UserId::from(other));
            prop_assert_eq!(one == other, one.key() == other.key());
        }
    }
}
