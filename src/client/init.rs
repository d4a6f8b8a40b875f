//! `voter init`: sets a project up for its agents, and finds out whether their gates are on.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use url::Url;

use super::agent::{Agent, claude};
use super::board::{Board, BoardError};
use super::ci::Job;
use super::config::{Config, Flags};
use super::input::variable;
use super::project::Project;
use super::receipts;
use super::settings::{Change, Owner, SettingsError, Setup, Todo, instructions};
use crate::api::watch::Caller;
use crate::domain::{ReceiptFile, Refusal, UserId, repository_name};
use crate::git::{self, Repository};

const ATTRIBUTES: &str = "\
# Signed files reach the repository as they are, also where Git LFS has others of their kind.
*.txt -filter
*.gz -filter binary
";
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Init {
    project: Project,
    flags: Flags,
    /// As it is to be.
    config: Config,
    /// Git tracks the file that is meant for this clone alone.
    shares_personal_file: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error(transparent)]
    BadName(#[from] Refusal),
    #[error("the address goes into shared files, so it may hold no password or query; `voter login` gets a token")]
    SecretInUrl,
    #[error("the project would be your home folder, whose settings hold for every project; run `git init` in yours")]
    Home,
    #[error("{0:?} is no user's id; check VOTER_USER")]
    BadUser(String),
    #[error(transparent)]
    Board(#[from] BoardError),
    #[error("a CI job needs a main branch whose name has only letters, digits and / . _ -; give one with --main")]
    BadBranch,
    #[error("a CI job needs receipts, and this project has `receipts = false`; take that out of {}", Config::FILE)]
    NoReceipts,
}

pub struct Plan {
    pub agent: Agent,
    pub setup: Setup,
    /// Whom the board takes this agent for.
    pub caller: Result<Caller, BoardError>,
}

impl Init {
    /// Each setting is the one given, or else the one that the project has, in its own file or in an agent's.
    pub async fn new(project: Project, flags: Flags, given: Config, agents: &[Agent]) -> Result<Self, InitError> {
        if dirs::home_dir().and_then(|home| home.canonicalize().ok()).as_ref() == Some(&project.root) {
            return Err(InitError::Home);
        }
        let given = Config { url: flags.url.clone(), repository: flags.repository.clone(), ..given };
        let mut config = given.or(Config::of(&project)?);
        // A file of an agent that is not being set up may be broken. That of any other is refused later.
        for agent in agents.iter().chain(&Agent::ALL) {
            config = config.or(agent.config(&project.root).unwrap_or_default());
        }
        let mut shares_personal_file = false;
        if let Ok(git) = Repository::discover(&project.root).await {
            let (repository, main) = (Some(git.name().await?), git.main_branch(None).await?);
            config = config.or(Config { repository, main, ..Config::default() });
            shares_personal_file = git.tracks(claude::PERSONAL).await?;
        }
        let url = flags.url(&config);
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return Err(InitError::SecretInUrl);
        }
        repository_name(config.repository.as_deref())?;
        Ok(Self { project, flags, config: Config { url: Some(url), ..config }, shares_personal_file })
    }

    pub fn url(&self) -> Url {
        self.flags.url(&self.config)
    }

    pub async fn plan(&self, agent: Agent) -> Result<Plan, InitError> {
        let root = self.project.root.clone();
        let user = self.flags.user.clone().or(agent.configured_user(&root)?).unwrap_or_default();
        let user = UserId::parse(&user).map_err(|_| InitError::BadUser(user))?.map(|user| user.to_string());
        let flags = Flags { user: user.clone(), ..self.flags.clone() };
        let caller = async { flags.board(&self.config, TIMEOUT)?.caller().await }.await;
        Ok(Plan { agent, setup: Setup { root, user, shares_personal_file: self.shares_personal_file }, caller })
    }

    /// Writes nothing unless every file could be parsed. Returns the files that it changed.
    pub fn apply(&self, plans: &[Plan], job: Option<&Job>) -> Result<Vec<PathBuf>, InitError> {
        let mut changes = vec![self.config.change(&self.project)?];
        if self.has_receipts() {
            changes.push(Change::if_missing(self.project.top().join(".voter/.gitattributes"), ATTRIBUTES)?);
        }
        if let Some(job) = job {
            changes.extend(job.files(self.project.top(), self.main_for_job()?)?);
        }
        for Plan { agent, setup, .. } in plans {
            changes.extend(agent.settings(setup)?);
            changes.push(instructions(setup.root.join(agent.instructions_file()))?);
        }
        let mut exclusions = Vec::new();
        if let Some(checkout) = &self.project.checkout {
            for file in changes.iter().filter(|change| change.owner == Owner::Clone) {
                let line = format!("/{}", self.shown(&file.path).display());
                exclusions.push(Change::with_line(checkout.common_dir.join("info/exclude"), &line)?);
            }
        }
        // Two agents may share a file.
        let mut seen = std::collections::HashSet::new();
        changes.retain(|change| seen.insert(change.path.clone()));
        let needed = exclusions.into_iter().chain(changes).filter(Change::is_needed);
        needed.map(|change| Ok(change.write().map(|()| change.path)?)).collect()
    }

    pub fn main_for_job(&self) -> Result<&str, InitError> {
        if !self.config.writes_receipts() {
            return Err(InitError::NoReceipts);
        }
        self.config.main.as_deref().filter(|main| Job::takes_branch(main)).ok_or(InitError::BadBranch)
    }

    /// Writes the board's file, unless the project has one of that board's or wants none. Returns it.
    pub async fn add_board_file(&self) -> Result<Option<PathBuf>, InitError> {
        if !self.has_receipts() {
            return Ok(None);
        }
        let (board, signed) = self.flags.board(&self.config, TIMEOUT)?.board_file().await?;
        let (top, start) = (self.project.top(), format!("{}-", board.id));
        let mut files = std::fs::read_dir(top.join(ReceiptFile::BOARDS)).into_iter().flatten().flatten();
        if files.any(|file| file.file_name().to_string_lossy().starts_with(&start)) {
            return Ok(None);
        }
        let path = top.join(&signed.path);
        match receipts::write(top, &signed.path, Some(signed.content.as_bytes())) {
            Ok(()) => Ok(Some(path)),
            Err(cause) => Err(SettingsError::Io { path, cause }.into()),
        }
    }

    fn has_receipts(&self) -> bool {
        self.config.writes_receipts() && self.project.checkout.is_some()
    }

    pub fn todos(&self, Plan { agent, setup, caller }: &Plan) -> Result<Vec<Todo>, InitError> {
        let mut todos = Vec::new();
        let config = self.config.change(&self.project)?;
        for change in agent.settings(setup)?.iter().chain([&config]).filter(|change| change.is_needed()) {
            let (file, fix) = (self.shown(&change.path).display(), format!("Run `voter init --agent {agent}`"));
            todos.push(if change.owner == Owner::Clone {
                Todo::advice(format!("{fix} for {file}. Without it the agent is ungated when started in a subfolder."))
            } else {
                Todo::blocker(format!("{fix}: {file} lacks Voter's settings, or has others."))
            });
        }
        match Command::new("voter").args(["mcp", "--help"]).output() {
            Ok(help) if help.status.success() => {}
            Ok(_) => todos.push(Todo::blocker("Upgrade the `voter` on your PATH. It is too old for these settings.")),
            Err(_) => todos.push(Todo::blocker("Put `voter` on your PATH. Without it the hooks block every edit.")),
        }
        // A board with members goes by the token alone.
        let is_ignored = |user: &String| caller.as_ref().is_ok_and(|caller| caller.user.as_ref() != Some(user));
        if let Some(user) = setup.user.as_ref().filter(|user| !is_ignored(user))
            && agent.configured_user(&setup.root)?.or_else(|| variable("VOTER_USER")).as_ref() != Some(user)
        {
            let user = shlex::try_quote(user).map_err(|_| InitError::BadUser(user.clone()))?;
            todos.push(Todo::advice(format!("Set VOTER_USER={user} where you start it, or it acts for nobody.")));
        }
        if self.flags.token.is_some() && variable("VOTER_TOKEN") != self.flags.token {
            todos.push(Todo::advice("Run `voter login`, or set VOTER_TOKEN where you start it: --token is not saved."));
        }
        let elsewhere = variable("VOTER_URL").and_then(|url| Board::parse_url(&url).ok());
        if elsewhere.is_some_and(|url| url != self.url()) {
            todos.push(Todo::blocker("Unset VOTER_URL where you start it. It names another board, and comes first."));
        }
        if self.project.checkout.is_none() {
            todos.push(Todo::advice("Run `git init`. Outside a git repository the shell is not watched."));
        }
        if self.has_receipts() && !self.project.top().join(ReceiptFile::BOARDS).is_dir() {
            todos.push(Todo::advice(
                "Run `voter init` once the board lets you in. `voter verify` needs the file that it adds.",
            ));
        }
        todos.extend(agent.todos(setup)?);
        Ok(todos)
    }

    pub fn shown<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.project.root).unwrap_or(path)
    }
}

/// Those that the project has settings for, and those that are installed.
pub fn agents_found(project: &Project) -> Vec<Agent> {
    let is_found = |agent: &Agent| {
        project.root.join(format!(".{agent}")).is_dir() || program_on_path(&agent.to_string()).is_some()
    };
    Agent::ALL.into_iter().filter(is_found).collect()
}

pub fn program_on_path(name: &str) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}
