ALTER TABLE vote ADD COLUMN edited_at timestamptz;
ALTER TABLE comment
    ADD COLUMN edited_at timestamptz,
    -- The ballot that it was the reason for, until its author changed or retracted that.
    ADD COLUMN earlier_vote text CHECK (earlier_vote IN ('approve', 'reject', 'abstain'));

CREATE INDEX proposal_whose_record_differs ON proposal (id) WHERE differing_files <> '{}';

-- The 50 newest things that voters said of a proposal and of the nine before it, newest first. A function, so that a
-- read of proposals that revise nothing does not pay to set its plan up.
CREATE FUNCTION latest_remarks(revised bigint) RETURNS SETOF comment LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE round (id, depth) AS (
        SELECT revised, 1
        UNION ALL SELECT (SELECT revises FROM proposal WHERE id = round.id), depth + 1 FROM round
        WHERE id IS NOT NULL AND depth < 10)
    SELECT said.* FROM round, LATERAL (
        SELECT * FROM comment WHERE proposal_id = round.id AND author_kind = 'person'
        UNION ALL SELECT 0, proposal_id, voter, comment, NULL, NULL, NULL, NULL, at, NULL, 'person', edited_at, vote
        FROM vote WHERE proposal_id = round.id AND comment IS NOT NULL) said
    ORDER BY coalesce(edited_at, at) DESC, said.id DESC LIMIT 50;
END
$$;
