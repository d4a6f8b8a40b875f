use super::{Agent, Board, Browser, Reply};

/// Leaves the mode to its default.
pub const MEMBERS: (&str, &str) = ("VOTER_IDENTITY", "");

/// What `voter member add` printed.
pub struct Invitation {
    /// The link's path.
    pub link: String,
    pub token: String,
}

/// Someone who has signed in, and their agent.
pub struct Member {
    pub browser: Browser,
    pub agent: Agent,
    pub cookie: String,
    pub token: String,
}

impl Invitation {
    /// What is not in the text is empty.
    pub fn printed(text: &str) -> Self {
        let from = |start| text.split_whitespace().find_map(|word| Some(word[word.find(start)?..].to_owned()));
        Self { link: from("/ui/join/").unwrap_or_default(), token: from("voter_").unwrap_or_default() }
    }
}

impl Board {
    pub async fn for_members() -> Self {
        Self::with(&[MEMBERS]).await
    }

    pub async fn invite(&self, name: &str) -> Invitation {
        Invitation::printed(&self.cli(&format!("member add '{name}'")).await)
    }

    pub async fn member(&self, name: &str) -> Member {
        let Invitation { link, token } = self.invite(name).await;
        let cookie = self.stranger().post(&link, "").await.session();
        Member { browser: self.stranger().with("cookie", &cookie), agent: self.bearer(&token), cookie, token }
    }

    pub fn bearer(&self, token: &str) -> Agent {
        Agent(self.stranger().with("authorization", &format!("Bearer {token}")))
    }
}

impl Reply {
    /// The `Cookie` that a browser sends after this sign-in.
    #[track_caller]
    pub fn session(&self) -> String {
        assert_eq!(self.status, 303, "{}", self.text);
        self.header("set-cookie").split(';').next().unwrap().to_owned()
    }
}
