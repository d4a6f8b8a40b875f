ALTER TABLE settings ADD COLUMN majority_decides boolean NOT NULL DEFAULT true;

-- The approval that stands until this one passes.
ALTER TABLE proposal ADD COLUMN supersedes bigint REFERENCES proposal ON DELETE SET NULL;
CREATE INDEX proposal_by_supersedes ON proposal (supersedes) WHERE supersedes IS NOT NULL;

-- A comment that is no person's is the proposer's reply.
ALTER TABLE comment ADD COLUMN author_kind text NOT NULL DEFAULT 'person'
    CHECK (author_kind IN ('person', 'agent', 'anonymous_agent', 'ci'));

-- The conversations of its proposer's agents that have taken it. With none, it counts for them all.
ALTER TABLE proposal ADD COLUMN runs text[] NOT NULL DEFAULT '{}';

-- Never true for a caller that names no run.
CREATE FUNCTION is_for_other_runs(runs text[], asker text) RETURNS boolean LANGUAGE sql IMMUTABLE
AS $$ SELECT runs <> '{}' AND asker IS NOT NULL AND asker <> ALL (runs) $$;
