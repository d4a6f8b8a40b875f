-- Every new column is nullable or has a default, so the Node plugin can still run on these tables.

ALTER TABLE settings
    ADD COLUMN quorum                 integer NOT NULL DEFAULT 0,
    ADD COLUMN proposer_may_approve   boolean NOT NULL DEFAULT true,
    ADD COLUMN rule_changes_need_vote boolean NOT NULL DEFAULT false;

ALTER TABLE proposal
    ADD COLUMN details        text,
    ADD COLUMN paths          text[] NOT NULL DEFAULT '{}',
    ADD COLUMN revises        bigint REFERENCES proposal ON DELETE SET NULL,
    -- The rules that it opened under. Null if the Node plugin decided it.
    ADD COLUMN rules          jsonb,
    -- Not empty only if it asks to change the rules.
    ADD COLUMN rule_changes   jsonb NOT NULL DEFAULT '[]',
    -- Finds a retried proposal without reading its text under the board's lock.
    ADD COLUMN fingerprint    bytea,
    -- When it was applied, failed or withdrawn, and why. The verdict's columns stay as they were.
    ADD COLUMN outcome_at     timestamptz,
    ADD COLUMN outcome_reason text;

-- The role may not install pg_trgm, and folding case at search time is most of a scan's cost.
ALTER TABLE proposal ADD COLUMN search_text text GENERATED ALWAYS AS (lower(
    prompt || ' ' || coalesce(proposer, '') || ' ' || coalesce(applied_summary, '') || ' ' ||
    coalesce(commit_sha, '') || ' ' || coalesce(outcome_reason, '')
)) STORED;

UPDATE proposal
SET rules = (SELECT to_jsonb(settings) - 'id' - 'updated_at' FROM settings),
    fingerprint = sha256(convert_to(prompt, 'UTF8'))
WHERE status = 'voting';

ALTER TABLE vote ADD COLUMN comment text;

CREATE TABLE person (
    id       text        PRIMARY KEY,
    name     text        NOT NULL,
    named_at timestamptz NOT NULL
);

CREATE TABLE webhook (
    id           bigserial   PRIMARY KEY,
    url          text        NOT NULL,
    format       text        NOT NULL,
    panel_url    text,
    secret       bytea       NOT NULL UNIQUE,
    -- The last feed event that it was sent, or that came before it was added.
    sent_through bigint      NOT NULL,
    failures     integer     NOT NULL DEFAULT 0,
    last_error   text,
    -- The end of a back-off, or of a resolver's lease on the next delivery.
    not_before   timestamptz NOT NULL DEFAULT now(),
    created_at   timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX proposal_by_deadline ON proposal (voting_ends_at, id) WHERE status = 'voting';
CREATE INDEX proposal_by_status ON proposal (status, id);
CREATE INDEX proposal_by_last_move ON proposal (updated_at, id)
WHERE status NOT IN ('voting', 'approved');
CREATE INDEX proposal_by_proposer ON proposal (lower(coalesce(proposer, 'ai')), id);
CREATE INDEX proposal_by_revises ON proposal (revises) WHERE revises IS NOT NULL;

CREATE INDEX feed_event_verdicts ON feed_event (proposal_id)
WHERE kind IN ('proposal_approved', 'proposal_rejected', 'proposal_expired');

CREATE INDEX feed_event_milestones ON feed_event (id)
WHERE kind IN ('proposal_opened', 'proposal_approved', 'proposal_rejected', 'proposal_expired',
               'proposal_withdrawn', 'change_applied', 'change_failed');
