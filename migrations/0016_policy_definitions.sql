-- Each policy that has ever stood, once. All that may bind a proposal come to megabytes, which no vote should read.
CREATE TABLE policy_definition (
    digest bytea PRIMARY KEY,
    body   jsonb NOT NULL
);

CREATE FUNCTION define_policy(policy jsonb) RETURNS bytea LANGUAGE sql AS $$
    INSERT INTO policy_definition VALUES (sha256(as_bytes(policy::text)), policy) ON CONFLICT DO NOTHING;
    SELECT sha256(as_bytes(policy::text))
$$;

-- What is no list of policies is kept as it is, so that its proposal stays damaged and is not bound by less.
CREATE FUNCTION define_policies(policies jsonb) RETURNS bytea[] LANGUAGE sql AS $$
    SELECT CASE WHEN jsonb_typeof(policies) <> 'array' THEN ARRAY[define_policy(jsonb_build_array(policies))] ELSE ARRAY(
        SELECT define_policy(CASE WHEN jsonb_typeof(policy) = 'object' THEN policy - 'added_in' ELSE policy END)
        FROM jsonb_array_elements(policies) policy) END
$$;
ALTER TABLE proposal
    ALTER policies DROP DEFAULT,
    ALTER former_policies DROP DEFAULT,
    ALTER policies TYPE bytea[] USING define_policies(policies),
    ALTER former_policies TYPE bytea[] USING define_policies(former_policies),
    ALTER policies SET DEFAULT '{}',
    ALTER former_policies SET DEFAULT '{}';
DROP FUNCTION define_policies;

ALTER TABLE policy ADD COLUMN digest bytea;
UPDATE policy SET digest = define_policy(to_jsonb(policy) - 'added_in' - 'digest');
ALTER TABLE policy
    ALTER digest SET NOT NULL,
    ADD FOREIGN KEY (digest) REFERENCES policy_definition,
    DROP COLUMN paths,
    DROP COLUMN approvals,
    DROP COLUMN reviewers;
