ALTER TABLE proposal ADD COLUMN erased_at timestamptz;

-- `proposal_search` is the one copy that a search needs.
CREATE OR REPLACE VIEW proposal_search_source AS
SELECT id, coalesce(proposer, 'ai') AS proposer, commit_sha,
    as_bytes(lower(concat_ws(' ', prompt, proposer, applied_summary, commit_sha, outcome_reason) || E'\n' ||
                   joined(paths || details))) AS words
FROM proposal;
ALTER TABLE proposal DROP COLUMN search_text;

-- The feed as it is read. An opening keeps no copy of its prompt, and `left` may cut a character in two outside UTF-8.
CREATE VIEW event AS
SELECT id, at, kind, proposal_id, actor_kind, actor, (SELECT name FROM person WHERE id = actor), detail,
    CASE WHEN kind = 'proposal_opened' AND detail IS NULL THEN (
        SELECT CASE WHEN getdatabaseencoding() = 'UTF8' THEN left(prompt, 201) ELSE prompt END
        FROM proposal WHERE id = proposal_id) END AS prompt
FROM feed_event;

-- Uploads that were cut off left these.
DELETE FROM patch
WHERE NOT EXISTS (SELECT FROM proposal WHERE proposed_patch = digest)
    AND NOT EXISTS (SELECT FROM proposal WHERE recorded_patch = digest);

CREATE INDEX receipt_with_patch ON receipt (proposal_id) WHERE packed_patch IS NOT NULL;
