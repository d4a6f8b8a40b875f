-- Who acted is stored with their kind, so that a user called `ai`, `team` or `admin` is nobody else.
-- A key is an id in the one form in which ids are compared. SQL cannot make it, so `store/migrate.rs` fills it in.

ALTER TABLE proposal
    ADD COLUMN proposer_kind text NOT NULL DEFAULT 'anonymous_agent'
        CHECK (proposer_kind IN ('person', 'agent', 'anonymous_agent', 'ci')),
    ADD COLUMN proposer_key  text NOT NULL DEFAULT '';
DROP INDEX proposal_by_proposer;
UPDATE proposal SET proposer_kind = CASE WHEN rule_changes <> '[]' THEN 'person' ELSE 'agent' END
WHERE proposer <> 'ai' OR rule_changes <> '[]';
-- Among members, only the server's own token proposes for nobody. Votes that have ended keep their meaning.
UPDATE proposal SET proposer_kind = 'ci'
WHERE proposer_kind = 'anonymous_agent' AND status = 'voting' AND voting_ends_at > now()
    AND created_at > (SELECT min(added_at) FROM member);
CREATE INDEX proposal_by_proposer ON proposal (proposer_key, id);

ALTER TABLE vote
    ADD COLUMN voter_key  text NOT NULL DEFAULT '',
    -- What the voter was called when they cast it.
    ADD COLUMN voter_name text;
UPDATE vote SET voter_name = named.name
FROM (
    SELECT actor, detail ->> 'name' AS name, at, lead(at, 1, 'infinity') OVER (PARTITION BY actor ORDER BY id) AS until
    FROM feed_event WHERE kind = 'voter_named' AND actor IN (SELECT id FROM person)
) named
WHERE named.actor = voter AND vote.at >= named.at AND vote.at < named.until;

ALTER TABLE feed_event ADD COLUMN actor_kind text NOT NULL DEFAULT 'person'
    CHECK (actor_kind IN ('person', 'agent', 'anonymous_agent', 'ci', 'admin', 'team'));
UPDATE feed_event SET actor_kind = 'admin' WHERE actor = 'admin' AND detail ->> 'by_admin' = 'true';
-- Besides ruling, the team applies a change of rules, at the moment of its verdict.
UPDATE feed_event SET actor_kind = 'team'
WHERE actor = 'team' AND (
    kind IN ('proposal_approved', 'proposal_rejected', 'proposal_expired')
    OR kind IN ('change_applied', 'settings_changed', 'proposal_withdrawn')
        AND at IN (SELECT resolved_at FROM proposal WHERE rule_changes <> '[]' AND verdict = 'approved'));
UPDATE feed_event SET actor_kind = CASE WHEN actor = 'ai' THEN 'anonymous_agent' ELSE 'agent' END
WHERE actor_kind = 'person'
    AND kind IN ('proposal_opened', 'proposal_withdrawn', 'change_applied', 'change_updated', 'change_failed',
                 'unapproved_change')
    -- Nothing tells a person's withdrawal from their agent's.
    AND (kind <> 'proposal_withdrawn' OR actor = 'ai')
    AND NOT EXISTS (SELECT FROM proposal WHERE id = proposal_id AND rule_changes <> '[]');

-- Members are matched by their key alone.
DROP INDEX member_by_lower_id;
