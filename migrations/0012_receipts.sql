-- What a board signs with, and the serial of its file.
CREATE TABLE board (
    id           integer PRIMARY KEY DEFAULT 1 CHECK (id = 1),
    -- Tells apart boards that share a key.
    nonce        uuid    NOT NULL DEFAULT gen_random_uuid(),
    -- Of its Ed25519 key. These ids are the one strong source of randomness that needs no extension.
    signing_seed bytea   NOT NULL CHECK (length(signing_seed) = 32)
        DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())),
    serial       bigint  NOT NULL DEFAULT 1
);
INSERT INTO board DEFAULT VALUES;

-- The serial from which it stands. An approval answers for good to the policies that stood at its verdict.
ALTER TABLE policy ADD COLUMN added_in bigint NOT NULL DEFAULT 1;

ALTER TABLE proposal
    -- The serial at its verdict. What an earlier release applied has none, and so no receipt.
    ADD COLUMN board_serial    bigint,
    -- Those that stood then, and were removed while it had a receipt to give.
    ADD COLUMN former_policies jsonb NOT NULL DEFAULT '[]',
    -- Whether git made the comparison in `differing_files`.
    ADD COLUMN checked_by_git  boolean NOT NULL DEFAULT false;
UPDATE proposal SET board_serial = 1 WHERE status = 'approved';

-- Those that were handed out. They are kept, so that each has the same bytes whenever it is asked for.
CREATE TABLE receipt (
    proposal_id    bigint NOT NULL REFERENCES proposal ON DELETE CASCADE,
    repository_key text   NOT NULL,
    -- The board's id, which changes with its key.
    board          text   NOT NULL,
    body           bytea  NOT NULL,
    packed_patch   bytea,
    PRIMARY KEY (proposal_id, repository_key, board)
);

-- No commit is tied to a proposal any more.
DROP VIEW commit_tie;
DROP INDEX proposal_by_old_commit, proposal_commit_by_prefix;
