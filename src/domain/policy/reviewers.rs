//! A policy's reviewers. Each ballot and each card asks about them, under up to 200 policies, so they are indexed.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::principal::id_key;

#[derive(Debug, Clone, Default, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Reviewers {
    ids: Arc<[String]>,
    keys: Arc<HashSet<String>>,
}

impl Reviewers {
    pub fn has(&self, id: &str) -> bool {
        self.keys.contains(&id_key(id))
    }
}

impl PartialEq for Reviewers {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.ids, &other.ids) || self.ids == other.ids
    }
}

impl Deref for Reviewers {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.ids
    }
}

impl From<Vec<String>> for Reviewers {
    fn from(ids: Vec<String>) -> Self {
        Self { keys: Arc::new(ids.iter().map(|id| id_key(id)).collect()), ids: ids.into() }
    }
}

impl From<Reviewers> for Vec<String> {
    fn from(reviewers: Reviewers) -> Self {
        reviewers.to_vec()
    }
}

impl FromIterator<String> for Reviewers {
    fn from_iter<T: IntoIterator<Item = String>>(ids: T) -> Self {
        Vec::from_iter(ids).into()
    }
}
