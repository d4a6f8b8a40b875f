-- No older program runs on these tables again, so nothing is kept for one.

DROP FUNCTION fill_in_moved_proposal CASCADE;
DROP FUNCTION fill_in_proposals;
COMMENT ON TRIGGER copy_for_search ON proposal IS 'Keeps proposal_search in step, so that no write can forget it, an erasure least of all.';

-- Its text is in `verdict_reason` or, where the Node plugin wrote a failure over it, in `outcome_reason`.
ALTER TABLE proposal DROP COLUMN decision_reason, DROP COLUMN predates_trailers;
ALTER TABLE webhook DROP COLUMN short_ids_through;

-- The Node plugin opened these after going back from a later release.
UPDATE proposal SET rules = (SELECT to_jsonb(settings) - 'id' - 'updated_at' - 'panel_url' FROM settings)
WHERE status = 'voting' AND rules IS NULL;
