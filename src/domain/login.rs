//! A machine that asks for a token, and the code by which a member lets it in. It follows RFC 8628.

use std::fmt;

use chrono::TimeDelta;

use super::{Refusal, Time, UserId, ValueError};

pub const LOGIN_LIFETIME: TimeDelta = TimeDelta::minutes(10);

/// No vowels, so that no code is a word, and nothing that looks like a digit.
const LETTERS: &[u8; 20] = b"BCDFGHJKLMNPQRSTVWXZ";
const LENGTH: usize = 8;

/// Shown as `BCDF-GHJK`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoginCode(String);

#[derive(Debug)]
pub struct Login {
    /// What it calls itself.
    pub machine: String,
    pub created_at: Time,
    pub status: LoginStatus,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LoginStatus {
    Pending,
    Confirmed(UserId),
    Denied,
}

impl LoginCode {
    pub fn new(random: [u32; LENGTH]) -> Self {
        Self(random.iter().map(|number| char::from(LETTERS[*number as usize % LETTERS.len()])).collect())
    }

    /// Letter case, spaces and dashes do not matter.
    pub fn parse(typed: &str) -> Result<Self, Refusal> {
        let letters: String = typed.chars().filter(|letter| letter.is_alphanumeric()).take(LENGTH + 1).collect();
        if letters.len() == LENGTH && letters.is_ascii() {
            Ok(Self(letters.to_ascii_uppercase()))
        } else {
            Err(ValueError::Expected("the eight letters that `voter login` shows").in_field("code"))
        }
    }
}

impl fmt::Display for LoginCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, second) = self.0.split_at(LENGTH / 2);
        write!(f, "{first}-{second}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_read_however_it_is_typed() {
        let code = LoginCode::new([0, 1, 2, 3, 4, 5, 6, 27]);
        assert_eq!(code.to_string(), "BCDF-GHJK");
        for typed in ["BCDF-GHJK", " bcdfghjk\r\n", "Bcdf – Ghjk."] {
            assert_eq!(LoginCode::parse(typed), Ok(code.clone()));
        }
        for typed in ["", "BCDF-GHJ", "BCDF-GHJKL", "BCDÉ-GHJ"] {
            assert!(LoginCode::parse(typed).is_err(), "{typed}");
        }
    }
}
