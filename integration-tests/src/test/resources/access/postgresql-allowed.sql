-- What a user without admin must be able to do, in this order and in one session. After => stand the rows, with commas
-- between their values and semicolons between them.

-- Drivers and clients
SET extra_float_digits = 3
SET application_name = 'test'
SET client_encoding TO 'UTF8'
SET standard_conforming_strings = on
SET TIME ZONE 'UTC'
SET search_path = public, pg_catalog
SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ COMMITTED
SET app.tenant = '7'
SELECT current_setting('app.tenant', true), pg_catalog.set_config('app.tenant'::text, '8', false) => 7,8
SHOW app.tenant => 8
SHOW TRANSACTION ISOLATION LEVEL => read committed
SHOW search_path
SHOW ALL
RESET ALL
SELECT version(), current_schema(), current_setting('server_version_num')
SELECT current_database(), current_user, session_user, user => shop,app,app,app
SET ROLE 'app'
RESET ROLE
SELECT has_schema_privilege(current_user, 'public', 'USAGE') => t
SELECT has_database_privilege(current_database(), 'CREATE') => t
SELECT datname FROM pg_database ORDER BY 1 => blog;shop
SELECT COUNT(DISTINCT oid) FROM pg_catalog.pg_database => 2
SELECT d.datname, pg_encoding_to_char(d.encoding) FROM pg_database d WHERE datname = current_database() => shop,UTF8
SELECT setting FROM pg_catalog.pg_settings WHERE name = 'max_index_keys' => 32
SELECT name FROM pg_settings WHERE name IN ('primary_conninfo', 'data_directory', 'archive_command') =>
SELECT 1; SELECT datname FROM pg_database ORDER BY 1 => 1;blog;shop
SELECT table_catalog, table_name FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 2 => shop,notes;shop,orders
SELECT pg_class_1.relname FROM pg_class pg_class_1 WHERE pg_table_is_visible(pg_class_1.oid) AND relname = 'orders' => orders
SELECT format_type(a.atttypid, a.atttypmod) FROM pg_attribute a WHERE attrelid = 'orders'::regclass AND attnum = 1 => integer
SELECT rolname FROM pg_roles WHERE false =>
EXPLAIN (COSTS off) SELECT * FROM notes

-- Queries and writes
INSERT INTO public.orders (id, total) VALUES (1, 10), (2, 20)
SELECT 'pg_read_file(1)' AS pg_rating, $$pg_authid; {}$$ AS kerf_width => pg_read_file(1),pg_authid; {}
SELECT E'a' -- plain => a
SELECT E'a''\'' -- ' ; SELECT 2 => a''
SELECT length(gen_random_uuid()::text), random() < 1, now() <= clock_timestamp(), to_char(1, '0') => 36,t,t, 1
SELECT pg_advisory_lock(1), pg_advisory_unlock(1)
CALL add_note('called')
SELECT n.body FROM notes n => called
MERGE INTO orders o USING (VALUES (1, 10), (3, 5)) s (id, total) ON o.id = s.id WHEN MATCHED AND s.total > 0 THEN UPDATE SET total = s.total WHEN NOT MATCHED THEN INSERT (id, total) VALUES (s.id, DEFAULT)
MERGE INTO notes USING orders ON false WHEN MATCHED THEN DELETE
WITH gone AS (DELETE FROM orders WHERE id = 3 RETURNING id) SELECT * FROM gone => 3
SELECT id FROM orders ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED => 1
CREATE TABLE copied AS SELECT * FROM orders
DROP TABLE copied
BEGIN
LOCK TABLE orders
SET LOCAL lock_timeout = '5s'
SET CONSTRAINTS ALL DEFERRED
LOCK TABLE notes IN SHARE MODE
NOTIFY channel
COMMIT

-- Migrations and dumps
SELECT pg_catalog.set_config('search_path', '', false)
SET check_function_bodies = false
SET row_security = off
SET default_tablespace = ''
CREATE TYPE public.mood AS ENUM ('sad', 'ok')
ALTER TYPE public.mood ADD VALUE 'glad'
CREATE DOMAIN public.seats AS integer CHECK (VALUE > 0)
CREATE TABLE public.cars (id serial PRIMARY KEY, label text COLLATE pg_catalog."C", tenant text DEFAULT current_setting('app.tenant', true))
ALTER TABLE public.cars OWNER TO kerf
COMMENT ON TABLE public.cars IS 'kerf_decision'
COMMENT ON TYPE public.mood IS 'moods'
SELECT pg_catalog.setval('public.cars_id_seq', 5, true) => 5
CREATE INDEX by_label ON public.cars USING btree (lower(label))
RESET search_path
CREATE SCHEMA IF NOT EXISTS extra
CREATE VIEW totals AS SELECT SUM(o.total) AS total FROM orders o
SELECT * FROM totals => 30
CREATE OR REPLACE VIEW totals AS SELECT SUM(orders.total) AS total FROM orders
SELECT * FROM totals => 30
CREATE VIEW forged AS SELECT 'kerf_view_1:53454c454354203432'::text AS q FROM notes UNION SELECT 'read it through Kerf' ORDER BY 1 DESC LIMIT 1
SELECT * FROM forged => read it through Kerf
CREATE MATERIALIZED VIEW labels AS SELECT label FROM cars
REFRESH MATERIALIZED VIEW labels
VACUUM ANALYZE cars
DROP MATERIALIZED VIEW labels
TRUNCATE cars
DROP VIEW totals, forged
DROP TABLE cars
DROP DOMAIN seats
DROP TYPE mood
DROP SCHEMA extra
DISCARD ALL
MERGE INTO orders o USING (VALUES (901, 1), (902, 2)) v (id, n) ON o.id = v.id WHEN NOT MATCHED THEN INSERT VALUES (v.id, v.n)
MERGE INTO notes USING (VALUES (901)) v (id) ON notes.id = v.id WHEN MATCHED THEN DELETE
DELETE FROM orders WHERE id = 902 RETURNING total => 2
