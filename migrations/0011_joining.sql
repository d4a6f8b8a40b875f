ALTER TABLE member ADD COLUMN is_admin boolean NOT NULL DEFAULT false;

-- The first link and an invitation are for whoever opens them, and so have no member.
ALTER TABLE credential
    DROP CONSTRAINT credential_kind_check,
    ALTER member DROP NOT NULL,
    ADD CHECK (kind IN ('link', 'session', 'token') AND member IS NOT NULL
               OR kind IN ('first_link', 'invitation') AND member IS NULL),
    -- Who made a link in the panel, and so knows its secret.
    ADD COLUMN made_by text REFERENCES member,
    -- The browser of a session, or the machine of a token. A token that `voter member` printed has none.
    ADD COLUMN label   text;
DROP INDEX credential_one_token;

-- A `voter login` under way. Anyone may start one, and none is worth a write to the log.
CREATE UNLOGGED TABLE login (
    -- Of the token that it gets if a member confirms.
    hash       bytea       PRIMARY KEY,
    code       text        NOT NULL UNIQUE,
    machine    text        NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Soon after its command last asked.
    expires_at timestamptz NOT NULL,
    member     text        REFERENCES member,
    is_denied  boolean     NOT NULL DEFAULT false
);
CREATE INDEX login_by_expiry ON login (expires_at);
