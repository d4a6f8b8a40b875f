//! The parser is held against the installed git, on what git prints and on mutations of that.

use std::collections::BTreeSet;

use proptest::prelude::{ProptestConfig, any, proptest};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::super::{FileStatus, Patch, file_name};
use super::scratch::{Files, Scratch, changed};
use crate::domain::testing::seeded;

const STYLES: [&str; 6] = [
    "diff -M",
    "diff --no-renames -U1",
    "diff -C --find-copies-harder --patience",
    "-c core.quotePath=false diff -M30 -U8",
    "-c diff.suppressBlankEmpty=true diff --full-index",
    "diff --src-prefix=i/ --dst-prefix=w/",
];
const SPLICES: [&str; 12] = [
    "--- a/a.rs\n+++ b/a.rs\n@@ -0,0 +1 @@\n+a\n",
    "--- /dev/null\n+++ b/hidden\n@@ -0,0 +1 @@\n+a\n",
    "diff --git a/hidden b/hidden\nnew file mode 100644\n",
    "rename from a.rs\nrename to hidden\n",
    "rename old a.rs\nrename new hidden\n",
    "copy to hidden\n",
    "old mode 100644\nnew mode 100755\n",
    "deleted file mode 100644\n",
    "\\ No newline at end of file\n",
    "@@ -99999999999999999999 +1 @@\n",
    "-- \n",
    "\n",
];

/// A diff from the branch `old` to the branch `new`.
fn generated(scratch: &Scratch, random: &mut StdRng) -> Vec<u8> {
    loop {
        let old = changed(&Files::new(), random);
        scratch.store("old", &old);
        scratch.store("new", &changed(&old, random));
        let diff = scratch.git(&format!("{} --binary old new", STYLES.choose(random).unwrap()), b"").unwrap();
        if !diff.is_empty() {
            return diff;
        }
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = String> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(file_name)
}

/// The files that git changes when it applies `text` to `old`, if it does.
fn touched(scratch: &Scratch, text: &[u8]) -> Option<BTreeSet<String>> {
    scratch.git("read-tree old", b"").unwrap();
    scratch.git("apply --cached", text)?;
    Some(fields(&scratch.git("diff-index --cached --name-only -z old", b"").unwrap()).collect())
}

fn numstat(patch: &Patch) -> Vec<String> {
    let lines = patch.files.iter().map(|file| match file.binary {
        Some(_) => format!("-\t-\t{}", file.name),
        None => format!("{}\t{}\t{}", file.added, file.removed, file.name),
    });
    lines.collect()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(100) })]

    #[test]
    fn whatever_git_prints_is_read_as_git_reads_it(seed in any::<u64>()) {
        let scratch = Scratch::new();
        let text = generated(&scratch, &mut StdRng::seed_from_u64(seed));
        let shown = String::from_utf8_lossy(&text);
        let patch = Patch::parse(&text).unwrap_or_else(|error| panic!("{error}:\n{shown}"));
        patch.check_complete().unwrap();
        assert_eq!(numstat(&patch), fields(&scratch.git("apply --numstat -z", &text).unwrap()).collect::<Vec<_>>());

        let summary = String::from_utf8_lossy(&scratch.git("apply --summary", &text).unwrap()).into_owned();
        for (word, kind) in [(" create ", FileStatus::Added), (" delete ", FileStatus::Deleted), (" rename ", FileStatus::Renamed), (" copy ", FileStatus::Copied)] {
            let count = summary.lines().filter(|line| line.starts_with(word)).count();
            assert_eq!(patch.files.iter().filter(|file| file.kind == kind).count(), count, "{summary}");
        }

        let touched = touched(&scratch, &patch.to_applicable()).unwrap_or_else(|| panic!("it does not apply:\n{shown}"));
        assert_eq!(patch.names(), touched.iter().map(String::as_str).collect());
        assert_eq!(scratch.git("write-tree", b""), scratch.git("rev-parse new^{tree}", b""), "{shown}");
        assert_eq!(patch.differing_and_unclear(&patch), (vec![], vec![]));
    }
}

fn mutated(text: &[u8], random: &mut StdRng) -> Vec<u8> {
    let mut lines: Vec<_> = text.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
    for _ in 0..random.random_range(1..4) {
        let [at, other] = [(); 2].map(|()| random.random_range(0..lines.len()));
        let column = random.random_range(0..=lines[at].len());
        match random.random_range(0..7) {
            0 => lines[at].clear(),
            1 => lines.swap(at, other),
            2 => lines.insert(at, lines[other].clone()),
            3 => lines.insert(at, SPLICES.choose(random).unwrap().as_bytes().to_vec()),
            4 => lines.truncate(at + 1),
            5 => lines[at].truncate(column),
            _ => lines[at].insert(column, *b" \t\r\n\0\"\\/.,+-@019\xff".choose(random).unwrap()),
        }
    }
    lines.concat()
}

#[test]
fn no_mutation_panics_or_touches_a_file_that_is_not_shown() {
    let (scratch, mut random) = (Scratch::new(), StdRng::seed_from_u64(11));
    let (mut refused, mut applied) = (0, 0);
    for _ in 0..40 {
        let original = generated(&scratch, &mut random);
        for _ in 0..100 {
            let text = mutated(&original, &mut random);
            let Ok(patch) = Patch::parse(&text) else {
                refused += 1;
                continue;
            };
            let shown = String::from_utf8_lossy(&text);
            patch.differing_and_unclear(&Patch::parse(&original).unwrap());
            if let Some(counts) = scratch.git("apply --numstat -z", &text) {
                // At binary content that does not inflate, git stops reading and yet succeeds.
                let (ours, gits) = (numstat(&patch), fields(&counts).collect::<Vec<_>>());
                assert!(ours.starts_with(&gits), "{ours:?} {gits:?}:\n{shown}");
                assert!(patch.files.get(gits.len()).is_none_or(|unread| unread.binary.is_some()), "{shown}");
            }
            if let Some(touched) = touched(&scratch, &patch.to_applicable()) {
                applied += 1;
                assert!(touched.iter().all(|name| patch.names().contains(name.as_str())), "{touched:?}:\n{shown}");
            }
        }
    }
    assert!(refused > 1_000 && applied > 100, "{refused} were refused and {applied} applied");
}

#[test]
fn a_false_end_of_file_cannot_join_two_lines() {
    let scratch = Scratch::new();
    scratch.store("old", &Files::from([(&b"a"[..], ("100644", b"one\n// note\ncheck();\n".to_vec()))]));
    let text =
        b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-one\n+1\n // note\n\\ No newline at end of file\n";
    assert_eq!(touched(&scratch, &Patch::parse(text).unwrap().to_applicable()), None);
}
