//! The pages on the way in and out of a board with members.

use askama::Template;

use super::Context;
use super::text::{Escaped, Message, Timestamp};
use crate::domain::{Credential, CredentialKind, Login, LoginCode, LoginStatus, UserId};
use crate::serve::panel::assets::REVISION;
use crate::serve::problem::Problem;

/// For somebody who is locked out.
#[derive(Template)]
#[template(path = "sign_in_page.html")]
pub struct SignInPage<'a> {
    pub root: &'a str,
    pub problem: &'a Problem,
}

#[derive(Template)]
#[template(path = "join_page.html")]
pub struct JoinPage<'a> {
    pub root: &'a str,
    pub link: &'a Credential,
    /// Whose session the browser has already.
    pub signed_in: Option<&'a UserId>,
    pub token: String,
    /// Tells this copy of the form from all others.
    pub nonce: String,
    /// What was typed, and why it was refused.
    pub name: &'a str,
    pub error: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "sign_out_page.html")]
pub struct SignOutPage<'a> {
    pub root: &'a str,
    pub context: Context<'a>,
    pub member: &'a UserId,
}

#[derive(Template)]
#[template(path = "device_page.html")]
pub struct DevicePage<'a> {
    pub root: &'a str,
    pub context: Context<'a>,
    pub member: &'a UserId,
    pub found: Option<&'a (LoginCode, Login)>,
    pub problem: Option<&'a Problem>,
}

impl SignOutPage<'_> {
    fn holds(&self, kind: CredentialKind) -> usize {
        self.context.board.roster.held_by(self.member, kind, self.context.now).len()
    }

    fn has_admin(&self) -> bool {
        self.context.board.roster.has_admin_for(Some(self.member), self.context.now)
    }
}
