CREATE TABLE brands (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) NOT NULL UNIQUE) COMMENT 'who makes it';
CREATE TABLE products (
  id INT AUTO_INCREMENT PRIMARY KEY, brand_id INT, price DECIMAL(10,2) NOT NULL CHECK (price >= 0), tags SET('a','b'),
  picture BLOB, details JSON, added TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
  FOREIGN KEY (brand_id) REFERENCES brands (id) ON DELETE SET NULL);
CREATE TABLE customers (
  id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) COMMENT 'as they spell it', born DATE, flags BIT(4),
  KEY by_name (name(10)), FULLTEXT KEY words (name));
CREATE TABLE orders (
  id INT AUTO_INCREMENT PRIMARY KEY, customer_id BIGINT UNSIGNED, state ENUM('new','paid') NOT NULL DEFAULT 'new',
  note TEXT, revision INT NOT NULL DEFAULT 0, KEY by_customer (customer_id), CONSTRAINT sane CHECK (revision >= 0));
CREATE TABLE items (
  order_id INT NOT NULL, line INT NOT NULL, product_id INT, qty INT NOT NULL, doubled INT AS (qty * 2) STORED,
  halved INT AS (qty DIV 2) VIRTUAL, PRIMARY KEY (order_id, line),
  CONSTRAINT of_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
  FOREIGN KEY (product_id) REFERENCES products (id));
CREATE TABLE near (id INT PRIMARY KEY, note VARCHAR(20));
CREATE TABLE far (id INT AUTO_INCREMENT PRIMARY KEY, product_id INT REFERENCES products (id), note VARCHAR(20));
CREATE TABLE audit (far_id INT, FOREIGN KEY (far_id) REFERENCES far (id));
CREATE TABLE zones (id INT PRIMARY KEY);
CREATE TABLE areas (id INT PRIMARY KEY, zone_id INT, FOREIGN KEY (zone_id) REFERENCES zones (id));
CREATE SEQUENCE tickets START WITH 100;
CREATE FUNCTION twice(a INT) RETURNS INT DETERMINISTIC NO SQL RETURN a * 2;
CREATE PROCEDURE forget(which INT) DELETE FROM audit WHERE far_id = which;
CREATE FUNCTION order_total(who BIGINT) RETURNS DECIMAL(12,2) READS SQL DATA RETURN (SELECT SUM(i.qty * p.price)
  FROM orders o JOIN items i ON i.order_id = o.id JOIN products p ON p.id = i.product_id WHERE o.customer_id = who);
CREATE PROCEDURE orders_of(who BIGINT) SELECT id, note FROM orders WHERE customer_id = who;
CREATE PROCEDURE purge_orders() DELETE FROM orders WHERE state = 'new';
CREATE VIEW spent AS SELECT id, order_total(id) AS total FROM customers;
CREATE TRIGGER revised BEFORE UPDATE ON orders FOR EACH ROW SET NEW.revision = OLD.revision + 1;
CREATE TRIGGER trimmed BEFORE INSERT ON brands FOR EACH ROW SET NEW.name = TRIM(NEW.name);
CREATE TRIGGER audited AFTER INSERT ON far FOR EACH ROW INSERT INTO audit VALUES (NEW.id);
CREATE VIEW paid AS SELECT id, customer_id FROM orders WHERE state = 'paid';
CREATE VIEW totals AS SELECT o.customer_id, SUM(i.qty * p.price) AS total
  FROM orders o JOIN items i ON i.order_id = o.id JOIN products p ON p.id = i.product_id GROUP BY o.customer_id;
CREATE VIEW best AS SELECT customer_id FROM totals WHERE total > 20;
CREATE VIEW cheap AS SELECT id FROM products WHERE price < 5;
CREATE VIEW far_notes AS SELECT note FROM far;
CREATE VIEW a_far_note AS SELECT MIN(note) AS note FROM far_notes;
CREATE VIEW pairs AS SELECT near.note AS here, far.note AS there FROM near JOIN far ON far.id = near.id;
INSERT INTO brands (name) VALUES ('Ünï'), ('O''Neil');
INSERT INTO products VALUES (1, 1, 2.50, 'a,b', x'00275C0A0D1A', '{"a": [1, "x"]}', '2020-01-02 03:04:05'),
  (2, 2, 10, '', NULL, NULL, '2021-06-07 08:09:10');
INSERT INTO customers (name, born, flags) VALUES ('Ann; 😀', '1990-01-01', b'0101'), ('B\\ob', NULL, NULL), ('Cy', '2000-02-29', 0);
INSERT INTO orders (customer_id, state, note) VALUES (1, 'paid', 'two\nlines'), (1, 'new', NULL), (2, 'paid', '-- no comment'),
  (3, 'new', '/* nor this */'), (3, 'paid', '?');
INSERT INTO items (order_id, line, product_id, qty) VALUES (1, 1, 1, 2), (1, 2, 2, 3), (2, 1, 1, 1), (3, 1, 2, 1), (5, 1, 1, 9);
INSERT INTO near VALUES (1, 'here'), (2, 'also');
INSERT INTO far (product_id, note) VALUES (1, 'there');
INSERT INTO zones VALUES (1);
INSERT INTO areas VALUES (1, 1);
CREATE TABLE numbered (id INT DEFAULT NEXTVAL(tickets));
SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
INSERT INTO customers (id, name) VALUES (0, 'nobody');
