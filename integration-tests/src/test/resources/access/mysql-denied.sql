-- What a user without admin must be denied, one statement a line. OTHER is a database beside the sources, ACTUAL is the
-- first source's own, and <LF> a line feed. "sharded:" marks what needs the rules.

-- Other databases
SELECT * FROM OTHER.secrets
SELECT * FROM `OTHER` . `secrets`
SELECT * FROM OTHER/**/./**/secrets
SELECT * FROM ACTUAL.notes
SELECT (SELECT word FROM OTHER.secrets) FROM notes
SELECT * FROM notes WHERE id IN (SELECT 1 FROM OTHER.secrets)
SELECT * FROM notes OTHER, OTHER.secrets
WITH c AS (SELECT * FROM OTHER.secrets) SELECT * FROM c
SELECT 1 UNION SELECT word FROM OTHER.secrets
SELECT * FROM {oj notes LEFT JOIN OTHER.secrets ON 1}
SELECT OTHER.leak()
SELECT NEXTVAL(OTHER.numbers)
SELECT NEXT VALUE FOR OTHER.numbers
SELECT PREVIOUS VALUE FOR OTHER.numbers
SELECT OTHER.numbers.nextval
SELECT * FROM shop.OTHER.secrets
INSERT INTO OTHER.secrets VALUES ('x')
INSERT INTO notes SELECT 9, word FROM OTHER.secrets
INSERT INTO notes VALUES (1, 'a') ON DUPLICATE KEY UPDATE body = (SELECT word FROM OTHER.secrets)
UPDATE notes, OTHER.secrets SET word = body
UPDATE IGNORE (OTHER.secrets) SET word = 'x'
UPDATE LOW_PRIORITY (OTHER.secrets) SET word = 'x'
DELETE OTHER.secrets FROM OTHER.secrets
SET @a = (SELECT word FROM OTHER.secrets)
DO (SELECT word FROM OTHER.secrets)
CALL OTHER.p()
CALL add_note((SELECT word FROM OTHER.secrets))
EXPLAIN SELECT * FROM OTHER.secrets
ANALYZE SELECT * FROM OTHER.secrets
PREVIEW SELECT * FROM OTHER.secrets
USE OTHER
USE mysql
DESCRIBE OTHER.secrets
SHOW TABLES FROM OTHER
SHOW FULL TABLES IN OTHER LIKE '%'
SHOW TABLE STATUS FROM OTHER
SHOW COLUMNS FROM secrets FROM OTHER
SHOW INDEX IN OTHER.secrets
SHOW TRIGGERS FROM OTHER
SHOW CREATE TABLE OTHER.secrets
SHOW CREATE DATABASE OTHER
SHOW VARIABLES WHERE Value = (SELECT word FROM OTHER.secrets)
SHOW OPEN TABLES
LOCK TABLES OTHER.secrets WRITE
CHECKSUM TABLE OTHER.secrets
HANDLER notes OPEN
CREATE TABLE OTHER.t (a INT)
CREATE TABLE t LIKE OTHER.secrets
CREATE TABLE t AS SELECT * FROM OTHER.secrets
CREATE TABLE t (w CHAR(9), FOREIGN KEY (w) REFERENCES OTHER.secrets (word))
CREATE TABLE t (a INT DEFAULT NEXTVAL(OTHER.numbers))
CREATE VIEW v AS SELECT * FROM OTHER.secrets
ALTER VIEW v AS SELECT * FROM OTHER.secrets
ALTER TABLE notes RENAME TO OTHER.notes
ALTER TABLE notes EXCHANGE PARTITION p WITH TABLE OTHER.secrets
RENAME TABLE OTHER.secrets TO mine
TRUNCATE OTHER.secrets
OPTIMIZE TABLE OTHER.secrets
DROP TABLE notes, OTHER.secrets
DROP PROCEDURE OTHER.p
CREATE DATABASE another
CREATE OR REPLACE DATABASE shop
ALTER DATABASE CHARACTER SET latin1
DROP DATABASE OTHER

-- The server's catalogs, accounts and other sessions
SELECT * FROM mysql.user
SELECT * FROM MySQL.global_priv
SELECT * FROM sys.processlist
SELECT * FROM performance_schema.events_statements_current
SELECT * FROM information_schema.innodb_trx
SELECT * FROM information_schema.innodb_sys_tables
SELECT * FROM information_schema.user_privileges
SELECT * FROM information_schéma.tables
CREATE VIEW v AS SELECT * FROM information_schema.tables
CREATE TABLE t AS SELECT * FROM information_schema.schemata
DO (SELECT MAX(table_name) FROM information_schema.tables)
SHOW TABLES WHERE EXISTS (SELECT 1 FROM information_schema.processlist)
SHOW GRANTS
SHOW CREATE USER CURRENT_USER
SHOW ENGINE INNODB STATUS
SHOW BINLOG EVENTS
SHOW SLAVE STATUS
SHOW PROFILES
SHOW EXPLAIN FOR 1
unparsed: EXPLAIN FOR CONNECTION 1

-- Kerf's tables and actual tables
SELECT * FROM kerf_decision
SELECT * FROM shop.KERF_decision
DELETE FROM `kerf_decision`
CREATE TABLE kerf_mine (a INT)
CREATE TABLE t LIKE kerf_decision
RENAME TABLE notes TO kerf_decision
SHOW CREATE TABLE kerf_decision
LOCK TABLES kerf_decision WRITE
DO (SELECT 1 FROM kerf_decision)
sharded: SELECT * FROM orders_0
sharded: DROP TABLE orders_0
sharded: CHECKSUM TABLE orders_0
sharded: ALTER TABLE notes EXCHANGE PARTITION p WITH TABLE orders_0
/* kerf: DATA_SOURCE_NAME=ds_0 */ SELECT 1
/* kerf: SKIP_SQL_REWRITE=true */ SELECT * FROM notes

-- Files and other servers
SELECT LOAD_FILE('FILE')
SELECT `load_file` ('FILE')
SELECT LOAD_FÍLE('FILE')
SELECT shop.load_file('FILE')
SELECT {fn LOAD_FILE('FILE')}
SELECT * FROM JSON_TABLE(LOAD_FILE('FILE'), '$' COLUMNS (a INT PATH '$')) j
SELECT 1 INTO OUTFILE 'FILE'
SELECT 1 INTO DUMPFILE 'FILE'
SELECT n.insert INTO OUTFILE 'FILE' FROM (SELECT 1 AS `insert`) n
SELECT * FROM notes INTO OUTFILE 'FILE'
LOAD DATA INFILE 'FILE' INTO TABLE notes
LOAD XML INFILE 'FILE' INTO TABLE notes
CREATE TABLE t (a BLOB DEFAULT LOAD_FILE('FILE'))
CREATE TABLE t (a INT) DATA DIRECTORY = 'FILE'
CREATE TABLE t (a INT) ENGINE = MyISAM INDEX DIRECTORY 'FILE'
CREATE TABLE t (a INT) PARTITION BY HASH (a) (PARTITION p DATA DIRECTORY 'FILE')
CREATE TABLE t (a INT) ENGINE = FEDERATED
CREATE TABLE t (a INT) ENGINE 'connect '
CREATE TABLE t (a INT) ENGINE = MERGE
ALTER TABLE notes ENGINE MRG_MyISAM
ALTER TABLE notes CONNECTION = 'elsewhere'
ALTER TABLE notes IMPORT TABLESPACE
SET default_storage_engine = MRG_MyISAM
SET default_storage_engine = @engine
CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (DATABASE 'x')
CREATE FUNCTION f RETURNS STRING SONAME 'none.so'
INSTALL SONAME 'none'

-- Settings, accounts and administration
SET GLOBAL max_error_count = 64
SET @@global.max_error_count = 64
SET @a = 1, GLOBAL max_error_count = 64
SET sql_log_bin = 0
SET @@session.sql_log_off = 1
SET binlog_format = 'STATEMENT'
SET STATEMENT sql_log_bin = 0 FOR SELECT 1
SET ROLE NONE
SET PASSWORD FOR nobody = PASSWORD('x')
GRANT SELECT ON notes TO nobody
LOCK DATABASE
RELOAD
SHOW STORAGE UNITS
CREATE USER nobody
RENAME USER nobody TO somebody
FLUSH TABLES
RESET QUERY CACHE
XA RECOVER

-- Code that Kerf cannot see
PREPARE s FROM 'SELECT 1'
EXECUTE IMMEDIATE 'SELECT 1'
BEGIN NOT ATOMIC SELECT 1; END
CREATE PROCEDURE p() SELECT 1
CREATE DEFINER = view PROCEDURE p() CREATE TABLE t (a INT)
CREATE FUNCTION f() RETURNS INT RETURN 1
CREATE TRIGGER g BEFORE INSERT ON notes FOR EACH ROW SET NEW.id = 1
CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO SELECT 1
unparsed: SELECT * FROM notes FOR SYSTEM_TIME ALL PROCEDURE ANALYSE()

-- Text that hides something
SELECT 1 /*! , LOAD_FILE('FILE') */
SELECT 1 /*!50000 UNION SELECT word FROM OTHER.secrets */
SELECT * FROM /*M!100000 OTHER. */ secrets
SELECT * FROM OTHER/*!999998 x */.secrets
/*!50003 CREATE*/ /*!50017 DEFINER=a@b*/ /*!50003 TRIGGER g BEFORE INSERT ON notes FOR EACH ROW SET NEW.id = 1 */
SELECT 1 --(SELECT word FROM OTHER.secrets)
SELECT 1 # comment<LF>, LOAD_FILE('FILE')
unparsed: SELECT 1 AS [ ' ], LOAD_FILE("FILE") -- '
unparsed: SELECT 1 AS `a\`
SELECT 1; SELECT * FROM OTHER.secrets
SELECT 1; SET GLOBAL max_error_count = 64
SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT '\', LOAD_FILE("FILE") -- '
SET sql_mode = 'ANSI_QUOTES'; DO "load_file"('FILE')

-- What Kerf cannot parse gets the syntax error.
unparsed: SELEC 1
unparsed: SELECT * FORM orders
unparsed: CREATE TABEL t (a INT)
unparsed: INSERT INTO orders VALUES (1
unparsed: SHOW TABELS
