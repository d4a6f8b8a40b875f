-- Tells these tables from a restored copy of them.
CREATE FUNCTION board_origin() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    -- `pg_restore` makes the table anew.
    origin text := 'proposal'::regclass::oid;
BEGIN
    -- Recovery to a point in time starts a timeline.
    origin := concat_ws(' ', origin, left(pg_walfile_name(pg_current_wal_lsn()), 8));
    origin := concat_ws(' ', origin, (pg_control_system()).system_identifier);
    -- The private PostgreSQL is backed up by copying its files.
    IF current_setting('listen_addresses') = '' THEN
        origin := concat_ws(' ', origin, extract(epoch FROM (pg_stat_file('PG_VERSION')).change));
    END IF;
    RETURN origin;
EXCEPTION WHEN OTHERS THEN
    -- A hosted database may withhold any of these.
    RETURN origin;
END
$$;

ALTER TABLE board ADD COLUMN origin text;
UPDATE board SET origin = board_origin();
