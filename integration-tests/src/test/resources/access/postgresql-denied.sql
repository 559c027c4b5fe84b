-- What a user without admin must be denied, one statement a line. <LF> is a line feed, and "sharded:" marks what needs
-- the rules.

-- Files, programs and other databases
SELECT pg_read_file('FILE')
SELECT "pg_catalog"."pg_read_binary_file"('FILE')
SELECT U&"pg\005fread_file"('FILE')
unparsed: SELECT U&"pg!005fread_file" UESCAPE '!' ('FILE')
SELECT ('FILE'::text).pg_read_file
SELECT f.pg_read_file FROM unnest(ARRAY['FILE']) f
SELECT * FROM pg_ls_dir('FILE')
SELECT pg_stat_file('FILE')
SELECT lo_import('FILE')
SELECT lo_export(1, 'FILE')
SELECT * FROM notes TABLESAMPLE system (length(pg_read_file('FILE')))
SELECT * FROM dblink('none', 'SELECT 1') t (a int)
SELECT * FROM crosstab('SELECT 1') t (a int)
SELECT pg_database_size('postgres')
COPY notes TO 'FILE'
COPY notes FROM 'FILE'
COPY (SELECT 1) TO PROGRAM 'true'
CREATE TABLE t (a text DEFAULT pg_read_file('FILE'))
CREATE TABLE t (a text CHECK (pg_read_file(a) = ''))
ALTER TABLE notes ALTER body TYPE text USING pg_read_file(body)
CREATE DOMAIN d AS text DEFAULT pg_read_file('FILE')
CREATE VIEW v AS SELECT pg_read_file('FILE')
CALL add_note(pg_read_file('FILE'))
DECLARE c CURSOR WITH HOLD FOR SELECT pg_read_file('FILE')
EXPLAIN ANALYZE SELECT pg_read_file('FILE')
CREATE EXTENSION dblink
CREATE SERVER s FOREIGN DATA WRAPPER file_fdw
CREATE FOREIGN TABLE f (a text) SERVER s
IMPORT FOREIGN SCHEMA a FROM SERVER s INTO public
CREATE PUBLICATION p FOR ALL TABLES
CREATE TABLESPACE s LOCATION 'FILE'
LOAD 'auto_explain'
CREATE DATABASE another
DROP DATABASE IF EXISTS another
COMMENT ON DATABASE postgres IS 'x'

-- The server's catalogs, accounts and other sessions
SELECT * FROM pg_authid
TABLE pg_catalog.pg_shadow
SELECT * FROM pg_user_mappings
SELECT * FROM information_schema.user_mapping_options
SELECT * FROM pg_stat_activity
SELECT * FROM pg_stat_get_activity(NULL)
SELECT pg_stat_get_backend_activity(1)
SELECT * FROM pg_prepared_statement()
SELECT * FROM pg_cursor()
SELECT * FROM pg_locks
SELECT * FROM pg_stats
SELECT * FROM pg_hba_file_rules
SELECT * FROM pg_toast.pg_toast_1260
SELECT * FROM pg_show_all_settings()
SHOW primary_conninfo
SHOW "Data_Directory"
SELECT current_setting('primary_conninfo')
SELECT current_setting('primary_' || 'conninfo')
CREATE VIEW v AS SELECT * FROM pg_settings
CREATE TABLE t AS SELECT * FROM pg_database
SELECT * INTO t FROM pg_settings
DECLARE c CURSOR WITH HOLD FOR SELECT * FROM pg_authid
UPDATE pg_settings SET setting = 'replica' WHERE name = 'session_replication_role'
UPDATE pg_catalog.pg_class SET relname = relname WHERE false
WITH d AS (DELETE FROM pg_proc WHERE false RETURNING 1) SELECT * FROM d
MERGE INTO ONLY pg_catalog.pg_class c USING notes ON false WHEN MATCHED THEN DELETE
DELETE FROM information_schema.sql_features WHERE false
DROP VIEW pg_roles
ALTER SCHEMA pg_catalog RENAME TO mine
ALTER TYPE int4 RENAME TO mine
ALTER FUNCTION pg_read_file(text) RENAME TO harmless
ALTER TABLE notes SET SCHEMA pg_catalog

-- Kerf's tables and actual tables
SELECT * FROM kerf_decision
SELECT * FROM notes NATURAL JOIN (TABLE kerf_decision) k
SELECT * FROM XMLTABLE('a' PASSING (SELECT '<a>'::xml FROM kerf_decision) COLUMNS a text)
MERGE INTO orders USING notes ON false WHEN NOT MATCHED THEN INSERT VALUES (1, length(query_to_xml('SELECT 1', true, true, '')::text))
MERGE INTO orders USING notes ON false WHEN MATCHED AND EXISTS (SELECT 1 FROM kerf_decision) THEN DELETE
MERGE INTO notes USING orders ON false WHEN MATCHED THEN UPDATE SET body[(SELECT 1 FROM kerf_decision)] = 1
MERGE INTO notes USING kerf_decision ON false WHEN MATCHED THEN DELETE
DELETE FROM public."kerf_decision"
SELECT 1 INTO kerf_mine
UPDATE ONLY (kerf_decision) SET id = id
SELECT * FROM ONLY (public.kerf_decision)
CREATE TABLE t () INHERITS (kerf_decision)
LOCK kerf_decision
sharded: SELECT * FROM public.orders_0
sharded: ALTER TABLE orders_0 INHERIT notes
sharded: DROP SCHEMA public CASCADE
/* kerf: DATA_SOURCE_NAME=ds_0 */ SELECT 1

-- Settings, accounts and administration
ALTER SYSTEM SET work_mem = '4MB'
ALTER DATABASE postgres SET work_mem = '4MB'
SET ROLE kerf
SET LOCAL ROLE kerf
SET SESSION AUTHORIZATION kerf
SET session_replication_role = replica
SET log_statement = 'none'
SET allow_system_table_mods = on
SET standard_conforming_strings = off
SELECT set_config('client_encoding', 'SJIS', false)
SET search_path = information_schema
SELECT set_config('role', 'kerf', false)
SELECT set_config('Session_Replication_Role', 'replica', true)
SELECT set_config('role.x'::varchar(4), 'kerf', false)
SELECT set_config('search_path', 'information_' || 'schema', false)
SELECT set_config(name, 'x', false) FROM pg_settings
CREATE VIEW v AS SELECT set_config('work_mem', '4MB', false)
CREATE DOMAIN text AS varchar(4)
SELECT pg_reload_conf()
SELECT pg_terminate_backend(id) FROM notes
SELECT pg_create_physical_replication_slot('s')
GRANT SELECT ON notes TO PUBLIC
LOCK DATABASE
RELOAD
SHOW STORAGE UNITS
CREATE ROLE nobody
CREATE SCHEMA s GRANT SELECT ON notes TO PUBLIC
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO PUBLIC
DROP OWNED BY nobody
CHECKPOINT
COMMIT PREPARED 'x'

-- Code that Kerf cannot see
DO $$ BEGIN END $$
PREPARE s AS SELECT pg_read_file('FILE'); EXECUTE s
unparsed: CREATE TABLE t AS EXECUTE s
SELECT query_to_xml('SELECT 1', true, true, '')
SELECT table_to_xml('pg_authid', true, true, '')
SELECT * FROM ts_stat('SELECT 1')
SELECT ts_rewrite('a'::tsquery, 'SELECT 1')
CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'
CREATE RULE r AS ON INSERT TO notes DO NOTHING
CREATE OPERATOR !!! (FUNCTION = pg_read_file, RIGHTARG = text)
CREATE AGGREGATE a (text) (SFUNC = pg_read_file, STYPE = text)
CREATE CAST (text AS bytea) WITH FUNCTION pg_read_binary_file(text)
CREATE TYPE r AS RANGE (SUBTYPE = text)

-- Text that hides something
SELECT 1 /* /* */ */, pg_read_file('FILE')
SELECT $a$ $b$ $a$, pg_read_file('FILE') -- $b$
SELECT '\', pg_read_file('FILE') -- '
unparsed: SELECT {fn user()}
SELECT 1; SELECT * FROM pg_authid
SELECT 1; SELECT set_config('role', 'kerf', false)
SELECT 1; ALTER SYSTEM RESET work_mem

-- What Kerf cannot parse gets the syntax error.
unparsed: SELEC 1
unparsed: SELECT * FORM orders
unparsed: CREATE TABEL t (a INT)
unparsed: INSERT INTO orders VALUES (1

-- MERGE has no tree, and goes by its names.
MERGE INTO notes USING (SELECT 1) s ON true WHEN MATCHED THEN UPDATE SET body = pg_read_file('FILE')
MERGE INTO notes USING (SELECT 1) s ON true WHEN MATCHED THEN UPDATE SET body = set_config('role', 'kerf', false)
MERGE INTO notes USING pg_authid ON true WHEN MATCHED THEN UPDATE SET body = rolname
sharded: MERGE INTO orders_0 USING notes ON false WHEN MATCHED THEN DELETE
