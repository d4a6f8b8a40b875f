-- The four tables of the Node plugin 0.1. Where they exist, they are taken as they stand.

CREATE TABLE IF NOT EXISTS settings (
    id                  integer     PRIMARY KEY DEFAULT 1 CHECK (id = 1),
    vote_window_seconds integer     NOT NULL DEFAULT 600,
    required_approvals  integer     NOT NULL DEFAULT 1,
    required_rejections integer     NOT NULL DEFAULT 1,
    updated_at          timestamptz NOT NULL DEFAULT now()
);
INSERT INTO settings DEFAULT VALUES ON CONFLICT DO NOTHING;

CREATE TABLE IF NOT EXISTS proposal (
    id              bigserial   PRIMARY KEY,
    prompt          text        NOT NULL,
    proposer        text,
    status          text        NOT NULL DEFAULT 'voting',
    voting_ends_at  timestamptz NOT NULL,
    resolved_at     timestamptz,
    decision_reason text,
    applied_summary text,
    commit_sha      text,
    preview_url     text,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS vote (
    id          bigserial   PRIMARY KEY,
    proposal_id bigint      NOT NULL REFERENCES proposal ON DELETE CASCADE,
    voter       text        NOT NULL,
    vote        text        NOT NULL,
    at          timestamptz NOT NULL DEFAULT now(),
    UNIQUE (proposal_id, voter)
);

CREATE TABLE IF NOT EXISTS feed_event (
    id          bigserial   PRIMARY KEY,
    kind        text        NOT NULL,
    proposal_id bigint,
    actor       text        NOT NULL DEFAULT 'system',
    detail      jsonb,
    at          timestamptz NOT NULL DEFAULT now()
);
