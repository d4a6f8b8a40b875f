//! A random history on a real board and in a real repository, with a note of what each approval is.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use serde_json::{Value, json};

use super::model::{Approval, Edition, File, NAMES, Reach, Side, Tree};
use crate::git::repo::Repo;
use crate::support::Board;

pub struct History<'a> {
    pub repo: Repo,
    /// Nobody trusts its key.
    pub stranger: &'a Board,
    pub random: StdRng,
    pub approvals: Vec<Approval>,
    pub editions: Vec<Edition>,
    /// Each approval's number on its board, and its receipt's file.
    pub receipts: Vec<(i64, String)>,
    pub steps: Vec<String>,
}

impl History<'_> {
    pub async fn make(&mut self) {
        for name in &NAMES[1..] {
            let file = self.new_file();
            self.write(name, Some(file));
        }
        self.repo.commit("git rm -q a.txt b.txt");
        self.approve(true).await;
        self.repo.commit("");
        self.repo.sh("git checkout -b work");
        for _ in 0..self.random.random_range(1..7) {
            let step = self.step().await;
            self.steps.push(step.into());
            self.repo.commit("");
        }
    }

    async fn step(&mut self) -> &'static str {
        match self.random.random_range(0..26) {
            0..=7 => self.approve(true).await,
            8..=10 => self.approve(false).await,
            11 | 12 => {
                self.repo.sh("git checkout main");
                let is_patch = self.random.random();
                self.approve(is_patch).await;
                self.repo.commit("");
                self.repo.sh("git checkout work");
                "main moves on"
            }
            13 => self.git("git merge main || git merge --abort"),
            14 => self.git("git rebase main || git rebase --abort"),
            15 => self.git("git reset --soft $(git merge-base main HEAD)"),
            16 => self.git("git checkout main; git merge --squash work && ls .voter/boards && git commit --allow-empty -m Squash || git reset --hard; git checkout work"),
            17 => self.git("git revert --no-commit HEAD || git reset --hard"),
            18 => {
                self.edit(&NAMES);
                "an edit with no vote"
            }
            19 => {
                let victim = self.repo.sh("git ls-files '.voter/*.txt'").lines().choose(&mut self.random).map(str::to_owned);
                self.repo.sh(&victim.map(|file| format!("rm -f {}*", file.trim_end_matches("txt"))).unwrap_or_default());
                "a signed file is deleted"
            }
            20 | 21 => self.withdraw().await,
            22 => self.change_policy(true).await,
            23 => self.change_policy(false).await,
            _ => {
                self.add_board_file().await;
                "the newest board's file"
            }
        }
    }

    fn git(&self, script: &'static str) -> &'static str {
        self.repo.sh(script);
        script
    }

    async fn approve(&mut self, is_patch: bool) -> &'static str {
        let is_first = self.approvals.is_empty();
        let [is_for_here, is_trusted] = [(); 2].map(|()| is_first || self.random.random_ratio(24, 25));
        let repository = if is_for_here { "shop" } else { "blog" };
        let (reach, mut proposal, names_db) = if is_patch {
            let files = self.edit(&NAMES);
            let (diff, names_db) =
                (self.repo.sh("git add -A; git diff --cached --no-renames"), files.contains_key("db/e"));
            (Reach::Patch(files), json!({ "patch": diff }), names_db)
        } else {
            let folder = *["src/", "lib/", "db/", ""].choose(&mut self.random).unwrap();
            self.edit(&NAMES.into_iter().filter(|name| name.starts_with(folder)).collect::<Vec<_>>());
            (Reach::Plan(vec![folder]), json!({ "paths": [format!("/{folder}**")] }), folder == "db/")
        };
        (proposal["prompt"], proposal["repository"]) =
            (format!("{:x}", self.random.random::<u64>()).into(), repository.into());
        let own = self.repo.board.clone();
        let board = if is_trusted { &own } else { self.stranger };
        let id = board.agent().propose_with(proposal).await;
        let was_bound = names_db && self.edition().guards_db;
        if self.random.random_ratio(1, 8) {
            self.change_policy(true).await;
        }
        board.voter("ada").vote(id, "approve").await.ok();
        let leaves_out_db = self.edition().guards_db && !was_bound;
        self.approvals.push(Approval { reach, is_for_here, is_trusted, serial: self.editions.len(), leaves_out_db });

        let signed = board.stranger().post_json(&format!("/mcp/proposals/{id}/receipt"), &json!({})).await.ok().json();
        let path = self.write_signed(&signed);
        if let Some(packed) = signed["patch_gz_base64"].as_str() {
            fs::write(self.repo.path.join(path.replace(".txt", ".patch.gz")), BASE64_STANDARD.decode(packed).unwrap())
                .unwrap();
        }
        self.receipts.push((id, path));
        if self.random.random_ratio(7, 8) {
            self.add_board_file().await;
        }
        if is_patch { "a patch" } else { "a plan" }
    }

    async fn withdraw(&mut self) -> &'static str {
        let mut edition = self.edition().clone();
        let standing = (0..self.approvals.len())
            .filter(|place| self.approvals[*place].is_trusted && !edition.void.contains(place));
        if let Some(place) = standing.choose(&mut self.random) {
            self.repo.board.agent().withdraw(self.receipts[place].0).await.ok();
            edition.void.insert(place);
            self.editions.push(edition);
        }
        "a withdrawal"
    }

    async fn change_policy(&mut self, is_of_db: bool) -> &'static str {
        let mut edition = self.edition().clone();
        let (stands, name, approvals) =
            if is_of_db { (&mut edition.guards_db, "db", 1) } else { (&mut edition.frees_docs, "docs", 0) };
        let add = format!("add {name} --path /{name}/ --approvals {approvals}");
        self.repo.board.cli(&format!("policy {}", if *stands { format!("remove {name}") } else { add })).await;
        *stands = !*stands;
        self.editions.push(edition);
        "a policy comes or goes"
    }

    fn edition(&self) -> &Edition {
        self.editions.last().unwrap()
    }

    async fn add_board_file(&self) {
        let path = self.write_signed(&self.repo.board.stranger().get("/mcp/board").await.json());
        assert!(path.ends_with(&format!("-{}.txt", self.editions.len())), "{path}");
    }

    fn write_signed(&self, signed: &Value) -> String {
        let path = self.repo.path.join(signed["path"].as_str().unwrap());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, signed["content"].as_str().unwrap()).unwrap();
        signed["path"].as_str().unwrap().to_owned()
    }

    /// Changes one or two of these working files, and returns each before and after.
    fn edit(&mut self, names: &[&str]) -> BTreeMap<String, (Option<File>, Option<File>)> {
        let (tree, count) = (self.read(), self.random.random_range(1..3));
        let mut changes = BTreeMap::new();
        for name in names.sample(&mut self.random, count).collect::<Vec<_>>() {
            let old = tree.files.get(*name).copied();
            let new = match (old, self.random.random_range(0..10)) {
                (None, _) => Some(self.new_file()),
                (Some(_), 0) => None,
                (Some(old), 1) => Some(File { is_program: !old.is_program, ..old }),
                (Some(mut file), choice) => {
                    file.lines[choice % 3] = self.random.random();
                    Some(file)
                }
            };
            self.write(name, new);
            changes.insert((*name).to_owned(), (old, new));
        }
        changes
    }

    fn new_file(&mut self) -> File {
        File { lines: self.random.random(), is_program: false }
    }

    fn write(&self, name: &str, file: Option<File>) {
        let path = self.repo.path.join(name);
        let Some(File { lines, is_program }) = file else { return fs::remove_file(path).unwrap() };
        let filler = |part: usize| (0..8).map(|line| format!("{name} {part} {line}\n")).collect::<Vec<_>>().concat();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, [0, 1, 2].map(|part| format!("{}={}\n", filler(part), lines[part])).concat()).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(if is_program { 0o755 } else { 0o644 })).unwrap();
    }

    /// What the working files hold.
    pub fn read(&self) -> Side {
        let file = |name: &str| {
            let (path, mut lines) = (self.repo.path.join(name), [0; 3]);
            let text = fs::read_to_string(&path).ok()?;
            lines
                .iter_mut()
                .zip(text.lines().filter_map(|line| line.strip_prefix('=')))
                .for_each(|(slot, line)| *slot = line.parse().unwrap());
            Some((
                name.to_owned(),
                File { lines, is_program: path.metadata().unwrap().permissions().mode() & 0o100 != 0 },
            ))
        };
        let boards = fs::read_dir(self.repo.path.join(".voter/boards")).into_iter().flatten();
        Side {
            files: NAMES.into_iter().filter_map(file).collect::<Tree>(),
            receipts: (0..self.receipts.len())
                .filter(|place| self.repo.path.join(&self.receipts[*place].1).exists())
                .collect(),
            serials: boards
                .map(|file| {
                    file.unwrap().file_name().to_str().unwrap().split(['-', '.']).nth(1).unwrap().parse().unwrap()
                })
                .collect(),
        }
    }
}
