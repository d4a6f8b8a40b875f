//! `voter init`: sets a project up for its agents, and finds out whether their gates are on.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use super::agent::{self, CodingAgent, Setup, Todo, claude, instructions};
use super::board::{BoardClient, BoardError};
use super::ci::CiJob;
use super::config::{Config, Flags, env_var};
use super::project::Project;
use super::receipts;
use super::settings::{Owner, SettingsError, SettingsFile};
use crate::api::watch::CallerInfo;
use crate::domain::{ReceiptFile, UserId, repository_name};
use crate::git::Repository;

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

pub struct AgentStatus {
    pub agent: &'static CodingAgent,
    setup: Setup,
    /// Whom the board takes this agent for.
    pub caller: Result<CallerInfo, BoardError>,
}

impl Init {
    /// Each setting is the one given, or else the one that the project has, in its own file or in an agent's.
    pub async fn new(project: Project, flags: Flags, given: Config, agents: &[&CodingAgent]) -> Result<Self> {
        ensure!(
            dirs::home_dir().and_then(|home| home.canonicalize().ok()).as_ref() != Some(&project.root),
            "the project would be your home folder, whose settings hold for every project; run `git init` in yours"
        );
        let given = Config { url: flags.url.clone(), repository: flags.repository.clone(), ..given };
        let mut config = given.or(Config::read(&project.root)?);
        for agent in agents.iter().chain(&agent::ALL) {
            config = config.or(agent.config(&project.root));
        }
        let mut shares_personal_file = false;
        if let Ok(git) = Repository::discover(&project.root).await {
            let (repository, main) = (Some(git.name().await?), git.main_branch(None).await?);
            config = config.or(Config { repository, main, ..Config::default() });
            shares_personal_file = git.tracks(claude::PERSONAL).await?;
        }
        let url = flags.url(&config);
        ensure!(
            url.username().is_empty() && url.password().is_none() && url.query().is_none(),
            "the address goes into shared files, so it may hold no password or query; `voter login` gets a token"
        );
        repository_name(config.repository.as_deref())?;
        Ok(Self { project, flags, config: Config { url: Some(url), ..config }, shares_personal_file })
    }

    pub fn url(&self) -> Url {
        self.flags.url(&self.config)
    }

    pub async fn status(&self, agent: &'static CodingAgent) -> Result<AgentStatus> {
        let root = self.project.root.clone();
        let user = self.flags.user.clone().or((agent.configured_user)(&root)?).unwrap_or_default();
        let user = UserId::parse(&user)
            .map_err(|_| anyhow!("{user:?} is no user's id; check VOTER_USER"))?
            .map(|user| user.to_string());
        let flags = Flags { user: user.clone(), ..self.flags.clone() };
        let caller = async { flags.board(&self.config, TIMEOUT)?.caller(None).await }.await;
        Ok(AgentStatus { agent, setup: Setup { root, user, shares_personal_file: self.shares_personal_file }, caller })
    }

    /// Writes nothing unless every file could be parsed. Returns the files that it changed.
    pub fn apply(&self, agents: &[AgentStatus], job: Option<&CiJob>) -> Result<Vec<PathBuf>> {
        let mut files = vec![self.config.to_file(&self.project.root)?];
        if self.has_receipts() {
            files.push(SettingsFile::if_missing(self.project.root.join(".voter/.gitattributes"), ATTRIBUTES)?);
        }
        if let Some(job) = job {
            files.extend(job.files(&self.project.root, self.main_for_job()?)?);
        }
        for AgentStatus { agent, setup, .. } in agents {
            files.extend((agent.settings)(setup)?);
            files.push(instructions(setup.root.join(agent.instructions_file))?);
        }
        let mut exclusions = Vec::new();
        if let Some(checkout) = &self.project.checkout {
            for file in files.iter().filter(|file| file.owner == Owner::Local) {
                let line = format!("/{}", self.relative(&file.path).display());
                exclusions.push(SettingsFile::with_line(checkout.common_dir.join("info/exclude"), &line)?);
            }
        }
        // Two agents may share a file.
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| seen.insert(file.path.clone()));
        let needed = exclusions.into_iter().chain(files).filter(SettingsFile::is_modified);
        needed.map(|file| Ok(file.write().map(|()| file.path)?)).collect()
    }

    pub fn main_for_job(&self) -> Result<&str> {
        ensure!(
            self.config.writes_receipts(),
            "a CI job needs receipts, and this project has `receipts = false`; take that out of {}",
            Config::FILE
        );
        let main = self.config.main.as_deref().filter(|main| CiJob::is_safe_branch_name(main));
        main.context(
            "a CI job needs a main branch whose name has only letters, digits and / . _ -; give one with --main",
        )
    }

    /// Writes the board's file, unless the project has one of that board's or wants none. Returns it.
    pub async fn add_board_file(&self) -> Result<Option<PathBuf>> {
        if !self.has_receipts() {
            return Ok(None);
        }
        let (board, signed) = self.flags.board(&self.config, TIMEOUT)?.board_file().await?;
        let (top, start) = (&self.project.root, format!("{}-", board.id));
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

    pub fn todos(&self, AgentStatus { agent, setup, caller }: &AgentStatus) -> Result<Vec<Todo>> {
        let mut todos = Vec::new();
        let config = self.config.to_file(&self.project.root)?;
        for file in (agent.settings)(setup)?.iter().chain([&config]).filter(|file| file.is_modified()) {
            let (path, fix) = (self.relative(&file.path).display(), format!("Run `voter init --agent {}`", agent.name));
            todos.push(if file.owner == Owner::Local {
                Todo::note(format!("{fix} for {path}. Without it the agent is ungated when started in a subfolder."))
            } else {
                Todo::blocker(format!("{fix}: {path} lacks Voter's settings, or has others."))
            });
        }
        if !is_on_path("voter") {
            todos.push(Todo::blocker("Put `voter` on your PATH. Without it the hooks block every edit."));
        }
        // A board with members goes by the token alone.
        let is_ignored = |user: &String| caller.as_ref().is_ok_and(|caller| caller.user.as_ref() != Some(user));
        if let Some(user) = setup.user.as_ref().filter(|user| !is_ignored(user))
            && (agent.configured_user)(&setup.root)?.or_else(|| env_var("VOTER_USER")).as_ref() != Some(user)
        {
            let user = shlex::try_quote(user)?;
            todos.push(Todo::note(format!("Set VOTER_USER={user} where you start it, or it acts for nobody.")));
        }
        if self.flags.token.is_some() && env_var("VOTER_TOKEN") != self.flags.token {
            todos.push(Todo::note("Run `voter login`, or set VOTER_TOKEN where you start it: --token is not saved."));
        }
        let env_url = env_var("VOTER_URL").and_then(|url| BoardClient::parse_url(&url).ok());
        if env_url.is_some_and(|url| url != self.url()) {
            todos.push(Todo::blocker("Unset VOTER_URL where you start it. It names another board, and comes first."));
        }
        if self.project.checkout.is_none() {
            todos.push(Todo::note("Run `git init`. Outside a git repository the shell is not watched."));
        }
        if self.has_receipts() && !receipts::keeps_receipts(&self.project.root) {
            todos.push(Todo::note(
                "Run `voter init` once the board lets you in. `voter verify` needs the file that it adds.",
            ));
        }
        todos.extend((agent.todos)(&setup.root)?);
        Ok(todos)
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.project.root).unwrap_or(path)
    }
}

/// Whether the project has settings for it, or it is installed.
pub fn is_present(project: &Project, agent: &CodingAgent) -> bool {
    project.root.join(format!(".{}", agent.name)).is_dir() || is_on_path(agent.name)
}

fn is_on_path(program: &str) -> bool {
    let is_program =
        |path: PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    std::env::var_os("PATH").iter().flat_map(std::env::split_paths).any(|folder| is_program(folder.join(program)))
}
