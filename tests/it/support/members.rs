use super::{Agent, Board, Browser, Process, Reply, Workspace, assert_has};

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

    /// The path of the link that the server printed as it started.
    pub async fn first_link(&self) -> String {
        Invitation::printed(&self.serve.word("/ui/join/").await).link
    }

    /// The browser of somebody who joins by this link.
    pub async fn join(&self, link: &str, name: &str) -> Browser {
        self.stranger().with("cookie", &self.stranger().post(link, &format!("name={name}")).await.session())
    }

    /// The first member, who is the admin, and the invitation that they are offered.
    pub async fn founded_by(&self, name: &str) -> (Browser, String) {
        let admin = self.join(&self.first_link().await, name).await;
        let invitation = admin.get("/ui/team").await.links("#invitations").remove(0);
        (admin, invitation)
    }

    /// Runs `voter login` on that machine, and has the member confirm it.
    pub async fn log_in(&self, machine: &Workspace, member: &Browser) {
        let mut login = Process::spawn(machine.command("voter").args(["login", "--url", &self.url]));
        member.post("/ui/device", &login.login_form().await).await.ok();
        assert_eq!(login.exit_code().await, Some(0), "{}", login.output());
        assert_has(&login.output(), "Logged in as");
    }

    pub fn bearer(&self, token: &str) -> Agent {
        Agent(self.stranger().with("authorization", &format!("Bearer {token}")))
    }
}

impl Process {
    /// The form that confirms the login which it waits for.
    pub async fn login_form(&self) -> String {
        self.word("/ui/device?code=").await.split_once('?').unwrap().1.to_owned()
    }
}

impl Reply {
    /// The paths of the links that this part of the Team page offers to copy.
    pub fn links(&self, section: &str) -> Vec<String> {
        let shown = self.all(&format!("{section} [data-url]"));
        shown.iter().map(|link| Invitation::printed(link).link).filter(|link| !link.is_empty()).collect()
    }

    /// The `Cookie` that a browser sends after this sign-in.
    #[track_caller]
    pub fn session(&self) -> String {
        assert_eq!(self.status, 303, "{}", self.text);
        self.header("set-cookie").split(';').next().unwrap().to_owned()
    }
}
