-- All that WithVibe grants a plugin. Callers replace {name} and {password}.
CREATE ROLE {name} LOGIN PASSWORD '{password}' NOSUPERUSER NOCREATEDB NOCREATEROLE NOINHERIT CONNECTION LIMIT 10;
CREATE SCHEMA {name} AUTHORIZATION {name};
REVOKE ALL ON SCHEMA public FROM {name};
ALTER ROLE {name} SET search_path TO {name};
ALTER ROLE {name} SET statement_timeout = '60s';
