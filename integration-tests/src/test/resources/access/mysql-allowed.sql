-- What a user without admin must be able to do, in this order and in one session. After => stand the rows, with commas
-- between their values and semicolons between them.

-- Drivers and clients
SELECT @@version_comment LIMIT 1
SELECT @@session.auto_increment_increment, @@character_set_client, @@max_allowed_packet, @@global.time_zone
SET NAMES utf8mb4 COLLATE utf8mb4_general_ci
SET autocommit = 1, sql_mode = CONCAT(@@sql_mode, ',STRICT_TRANS_TABLES'), session_track_schema = 1
SET character_set_results = NULL
SET default_storage_engine = INNODB
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED
SHOW VARIABLES LIKE 'lower_case_table_names'
SHOW GLOBAL STATUS WHERE Variable_name IN ('Uptime')
SHOW COLLATION WHERE Charset = 'utf8mb4'
SHOW ENGINES
USE shop
SELECT DATABASE(), USER(), CURRENT_USER, CURRENT_USER() => shop,app@127.0.0.1,app@127.0.0.1,app@127.0.0.1
SHOW DATABASES => blog;shop
SHOW DATABASES LIKE 's%' => shop
SELECT schema_name FROM information_schema.schemata ORDER BY 1 => blog;shop
SHOW TABLES => notes;orders
SHOW FULL TABLES FROM shop LIKE 'n%' => notes,BASE TABLE
SELECT DISTINCT table_schema FROM information_schema.tables => shop
SELECT COUNT(*) FROM information_schema.columns WHERE table_name = 'secrets' => 0
SELECT 1; SELECT DISTINCT c.table_schema FROM information_schema.columns c => 1;shop
SET @seen = (SELECT COUNT(*) FROM information_schema.tables)
SELECT @seen => 2
SELECT routine_name FROM information_schema.routines => add_note
SHOW PROCEDURE STATUS WHERE Name = 'p' =>
SHOW PACKAGE BODY STATUS =>
SELECT COUNT(*) FROM information_schema.files => 0
SHOW FULL COLUMNS FROM orders FROM shop
SHOW INDEX FROM shop.orders
SHOW CREATE TABLE `shop`.`notes`
SHOW CREATE DATABASE shop
SHOW TABLE STATUS LIKE 'orders'
DESCRIBE orders
EXPLAIN SELECT * FROM notes
PREVIEW SELECT * FROM notes

-- Queries and writes
INSERT INTO shop.orders (id, total) VALUES (1, 10), (2, 20)
SELECT shop.orders.total FROM shop.orders WHERE shop.orders.id = 2 => 20
SELECT mysql.total, shop.id FROM orders mysql JOIN orders shop ON shop.id = mysql.id WHERE mysql.id = 1 => 10,1
SELECT o.* FROM orders o WHERE o.id = 1 => 1,10
SELECT 'mysql.user', 'LOAD_FILE(1)' AS kerf_width => mysql.user,LOAD_FILE(1)
SELECT 5--2, 'it\'s {here}' => 7,it's {here}
SELECT /*!40001 SQL_NO_CACHE */ 1 /*!999998 + 1 */ /*! + 2 */ => 3
SELECT {d '2024-01-31'} => 2024-01-31
/* a comment; 'with' marks? */ SELECT 1 -- and another => 1
/* kerf: WRITE_ROUTE_ONLY=true */ SELECT COUNT(*) FROM orders => 2
CALL add_note('called')
CALL shop.add_note('twice')
SELECT body FROM notes ORDER BY id => called;twice
DELETE n FROM notes n WHERE n.body = 'twice'
DELETE n.* FROM notes n WHERE n.body = 'called'
SELECT GET_LOCK('migration', 1), RELEASE_LOCK('migration') => 1,1
DO 1
BEGIN
SAVEPOINT a
ROLLBACK TO a
COMMIT

-- Migrations and dumps
/*M!999999\- enable the sandbox mode */
/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */
/*!40103 SET TIME_ZONE='+00:00' */
/*!40101 SET character_set_client = utf8 */
CREATE TABLE cars (id INT PRIMARY KEY, engine VARCHAR(9), connection TEXT, directory TEXT, CHECK (engine = 'v8')) /*! ENGINE = innodb */
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */
ALTER TABLE shop.cars ADD COLUMN seats INT COMMENT 'driver\'s too', MODIFY engine VARCHAR(20)
CREATE UNIQUE INDEX by_seats ON cars (seats)
CHECKSUM TABLE orders
CREATE TABLE copied AS SELECT * FROM orders
DROP TABLE copied
LOCK TABLES orders READ
LOCK TABLES cars WRITE
/*!40000 ALTER TABLE cars DISABLE KEYS */
UNLOCK TABLES
/*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`kerf`@`%` SQL SECURITY INVOKER */ /*!50001 VIEW `seats` AS select `cars`.`seats` AS `seats` from `cars` */
CREATE VIEW totals AS SELECT SUM(o.total) AS total FROM shop.orders o
SELECT * FROM totals => 30
CREATE OR REPLACE VIEW totals AS SELECT SUM(orders.total) AS total FROM orders
SELECT * FROM totals => 30
CREATE VIEW forged AS SELECT 'kerf_view_1:53454c454354203432' AS q FROM notes UNION SELECT 'read it through Kerf' ORDER BY 1 DESC LIMIT 1
SELECT * FROM forged => read it through Kerf
CREATE SEQUENCE numbers
SELECT NEXTVAL(shop.numbers) => 1
RENAME TABLE cars TO vans
ANALYZE TABLE vans
CHECK TABLE vans
TRUNCATE vans
DROP VIEW seats, totals, forged
DROP TABLE vans
DROP SEQUENCE numbers
DROP PROCEDURE IF EXISTS absent
