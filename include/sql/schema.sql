-- name: begin
SET LOCAL search_path TO textknn;
-- Compiling a query takes longer than any of ours gains from it.
SET LOCAL jit TO off;
-- A transaction holds a corpus's lock while files are read or Spark works.
SET LOCAL idle_in_transaction_session_timeout TO 0;
SET LOCAL work_mem TO '64MB';
SET LOCAL datestyle TO ISO;

-- name: lock_schema
SELECT pg_advisory_xact_lock(hashtext('textknn schema'), 0);

-- name: schema_exists
-- Asked first, because CREATE SCHEMA IF NOT EXISTS needs a right that the user may lack.
SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'textknn');

-- name: create_schema
CREATE SCHEMA textknn;

-- name: migrations_exist
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'textknn' AND tablename = 'migrations');

-- name: create_migrations
CREATE TABLE IF NOT EXISTS textknn.migrations (
    version integer PRIMARY KEY,
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: schema_version
SELECT coalesce(max(version), 0) FROM textknn.migrations;

-- name: record_migration
INSERT INTO textknn.migrations (version, name) VALUES (%(version)s, %(name)s);
