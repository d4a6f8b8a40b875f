-- Keeps out what Voter could not read. No release wrote such a row, but an edit by hand may have.

-- No verdict depends on these values, so they are mended.
UPDATE feed_event SET at = 'epoch' WHERE at NOT BETWEEN '0001-01-01' AND '9999-12-31';
UPDATE feed_event SET detail = jsonb_build_object('damaged', true, 'text', detail::text)
WHERE detail @? 'strict $.** ? (@.type() == "number" && @.abs() > 1e308)';
UPDATE member SET added_at = 'epoch' WHERE added_at NOT BETWEEN '0001-01-01' AND '9999-12-31';
UPDATE credential SET created_at = 'epoch', used_at = NULL, revoked_at = now()
WHERE least(created_at, used_at) < '0001-01-01' OR greatest(created_at, used_at) > '9999-12-31';
UPDATE webhook SET not_before = now() WHERE not_before NOT BETWEEN '0001-01-01' AND '9999-12-31';
UPDATE webhook SET created_at = 'epoch' WHERE created_at NOT BETWEEN '0001-01-01' AND '9999-12-31';
UPDATE webhook SET stopped_at = now(), failures = failures + 1, last_error = 'its address or format is not valid'
WHERE url !~ '^https?://.' OR panel_url !~ '^https?://.' OR format NOT IN ('json', 'slack');

ALTER TABLE feed_event ADD CONSTRAINT feed_event_time CHECK (at BETWEEN '0001-01-01' AND '9999-12-31');
ALTER TABLE member ADD CONSTRAINT member_time CHECK (added_at BETWEEN '0001-01-01' AND '9999-12-31');
ALTER TABLE credential ADD CONSTRAINT credential_times
    CHECK (least(created_at, used_at) >= '0001-01-01' AND greatest(created_at, used_at) <= '9999-12-31');

-- Here nothing is guessed. A row that breaks a constraint already is exempt from it, by its id: under `NOT VALID` it
-- could no longer be updated, and so not be erased.
DO $$
DECLARE
    wanted record;
    exempt bigint[];
BEGIN
    FOR wanted IN SELECT * FROM (VALUES
        ('proposal', 'status', $c$status IN ('voting', 'approved', 'rejected', 'expired', 'applied', 'failed', 'withdrawn')
            AND verdict IN ('approved', 'rejected', 'expired')$c$),
        ('proposal', 'times', $c$least(created_at, voting_ends_at, resolved_at, outcome_at) >= '0001-01-01'
            AND greatest(created_at, voting_ends_at, resolved_at, outcome_at) <= '9999-12-31'$c$),
        ('proposal', 'rules', $c$coalesce(jsonb_typeof(rules) = 'object', status <> 'voting')
            AND jsonb_typeof(rule_changes) = 'array'$c$),
        ('proposal', 'paths', $c$CASE WHEN array_ndims(paths) > 1 THEN false ELSE array_position(paths, NULL) IS NULL END$c$),
        ('vote', 'choice', $c$vote IN ('approve', 'reject', 'abstain')$c$),
        ('vote', 'time', $c$at BETWEEN '0001-01-01' AND '9999-12-31'$c$),
        ('comment', 'time', $c$at BETWEEN '0001-01-01' AND '9999-12-31'$c$),
        ('webhook', 'address', $c$url ~ '^https?://.' AND panel_url ~ '^https?://.' AND format IN ('json', 'slack')$c$),
        ('webhook', 'times', $c$least(created_at, not_before) >= '0001-01-01' AND greatest(created_at, not_before) <= '9999-12-31'$c$)
    ) list (tab, name, condition) LOOP
        EXECUTE format('SELECT array_agg(id) FROM %I WHERE NOT (%s)', wanted.tab, wanted.condition) INTO exempt;
        EXECUTE format('ALTER TABLE %I ADD CONSTRAINT %I CHECK (%s%s)', wanted.tab, wanted.tab || '_' || wanted.name,
            wanted.condition, ' OR id = ANY (' || quote_literal(exempt) || ')');
    END LOOP;
END
$$;
