use proptest::prelude::*;

use super::*;
use crate::domain::testing::{at, seeded, strings};
use crate::domain::{Policy, patch};

fn key() -> SigningKey {
    SigningKey::from_seed(&[7; 32])
}

fn policy(name: &str) -> Policy {
    Policy { name: name.into(), paths: strings("db/").into(), approvals: 1, reviewers: strings("bo").into() }
}

fn plan() -> Receipt {
    Receipt {
        name: "7-1f3a9c2e".parse().unwrap(),
        board: "5c1e09d2".parse().unwrap(),
        serial: 4,
        repository: "shop".into(),
        proposed_by: "ada".into(),
        approved_by: strings("bo cy"),
        approved_at: at(1_800_000_000),
        rules: "required_approvals=2".into(),
        text_sha256: sha256(""),
        in_workspace: true,
        paths: strings("/shop/src/ !keys.rs"),
        patch: None,
        bound_by: vec![policy("met")],
        not_bound_by: vec![policy("other")],
    }
}

fn board() -> BoardFile {
    let void = ["10-aaaaaaaa", "9-bbbbbbbb"].map(|name| name.parse().unwrap()).into();
    BoardFile { id: plan().board, serial: 4, key: key().public(), policies: vec![policy("database")], void }
}

/// Repositories hold these bytes for good.
#[test]
fn the_formats_stay_as_they_are() {
    let patch = Some(PatchDigests { plain: sha256("a"), packed: sha256("b") });
    let patch = Receipt { patch, in_workspace: false, paths: strings("a.rs"), ..plan() };
    insta::assert_snapshot!([board().text(), plan().text(), patch.text()].map(|text| key().sign(&text)).join("\n"));
}

#[test]
fn line_ends_change_nothing() {
    let file = key().sign(&plan().text());
    for file in [file.replace('\n', "\r\n"), file.trim_end().to_owned(), format!("{file}\n")] {
        assert_eq!(Receipt::open(file.as_bytes()), Ok((plan(), key().public())));
    }
}

#[test]
fn a_signed_text_is_read_only_as_what_it_is() {
    let open = |text: &str| Receipt::open(key().sign(text).as_bytes()).unwrap_err();
    assert_eq!(open(&board().text()), Error::BadField("title"));
    assert_eq!(open(&(plan().text() + "expires: soon\n")), Error::UnknownField);
    assert_eq!(open(&Receipt { paths: Vec::new(), ..plan() }.text()), Error::BadField("path"));
    let by_another = SigningKey::from_seed(&[8; 32]).sign(&board().text());
    assert_eq!(BoardFile::open(by_another.as_bytes()), Err(Error::BadSignature));
}

#[test]
fn no_byte_of_a_file_can_change_and_none_can_follow() {
    let file = key().sign(&board().text()).into_bytes();
    assert_eq!(BoardFile::open(&file), Ok(board()));
    for (place, bit) in (0..file.len()).flat_map(|place| [1, 2, 32].map(|bit| (place, bit))) {
        let mut changed = file.clone();
        changed[place] ^= bit;
        assert!(BoardFile::open(&changed).is_err(), "{}", String::from_utf8_lossy(&changed));
    }
    assert!(BoardFile::open(&[&file, &b"more\n"[..]].concat()).is_err());
}

#[test]
fn a_patch_unpacks_only_to_what_was_signed_and_within_the_limit() {
    let (packed, digests) = pack(b"diff");
    assert_eq!(unpack(&packed, &digests).unwrap(), b"diff");
    assert_eq!(unpack(&[&packed, &b"more"[..]].concat(), &digests), Err(Error::OtherPatch));
    for (size, expected) in [(patch::MAX_BYTES, Ok(patch::MAX_BYTES)), (patch::MAX_BYTES + 1, Err(Error::TooLarge))] {
        let (packed, digests) = pack(&vec![0; size]);
        assert_eq!(unpack(&packed, &digests).map(|patch| patch.len()), expected);
    }
}

fn hostile_text() -> impl Strategy<Value = String> {
    let pieces =
        r#"\n|\r\n|"|\\|\x00|\x{85}|\x{2028}|\x{202E}|\x{E0041}|path: "\*\*"|-----BEGIN SSH SIGNATURE-----|(?s:.)"#;
    prop::collection::vec(pieces, 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn users_text_stays_on_its_line_and_in_sight(text in hostile_text()) {
        let receipt = Receipt {
            repository: text.clone(),
            proposed_by: text.clone(),
            approved_by: vec![text.clone(); 2],
            paths: vec![text.clone(); 2],
            bound_by: vec![policy(&text)],
            ..plan()
        };
        let written = receipt.text();
        prop_assert_eq!(written.split(['\n', '\r', '\u{85}', '\u{2028}']).count(), plan().text().split('\n').count());
        prop_assert_eq!(crate::domain::text::find_invisible(&written), None);
        prop_assert_eq!(Receipt::open(key().sign(&written).as_bytes()).unwrap().0, receipt);
    }

    /// Signed after the damage, so that the parser is reached as well.
    #[test]
    fn a_damaged_file_is_refused_or_read_as_it_stands(
        is_board: bool,
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, hostile_text()), 1..4),
    ) {
        let damage = |text: &str| edits.iter().fold(text.as_bytes().to_vec(), |mut bytes, (place, length, new)| {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), new.bytes());
            bytes
        });
        let text = if is_board { board().text() } else { plan().text() };
        let reread = |file: &[u8]| {
            if is_board { BoardFile::open(file).map(|it| it.text()) } else { Receipt::open(file).map(|it| it.0.text()) }
        };
        prop_assert!(reread(&damage(&key().sign(&text))).map_or(true, |read| read == text));
        if let Ok(read) = reread(key().sign(&String::from_utf8_lossy(&damage(&text))).as_bytes()) {
            prop_assert_eq!(reread(key().sign(&read).as_bytes()), Ok(read));
        }
    }
}
