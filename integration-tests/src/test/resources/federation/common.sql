-- Queries over the shop that aim at the edits and push-downs of federation. One that ends in ORDER BY is compared in order.

-- Names
SELECT * FROM t_user JOIN t_review USING (user_id);
SELECT * FROM t_user NATURAL JOIN t_review;
SELECT u.*, r.stars FROM t_user u JOIN t_review r ON r.user_id = u.user_id;
SELECT t_user.name, t_review.stars FROM t_user, t_review WHERE t_review.user_id = t_user.user_id AND t_user.user_id < 9;
SELECT t_order.order_id, t_order_item.user_id, t_review.stars FROM t_order JOIN t_order_item ON t_order_item.order_id = t_order.order_id AND t_order_item.user_id = t_order.user_id JOIN t_review ON t_review.product_id = t_order_item.product_id;
SELECT NAME, Stars, r.USER_ID FROM t_user u JOIN t_review r ON r.user_id = u.user_id;
SELECT i.user_id, qty, quantity, stars FROM t_order o, t_review r, t_order_item i WHERE i.order_id = o.order_id AND i.user_id = o.user_id AND r.product_id = i.product_id ORDER BY user_id, qty, quantity, stars;
SELECT o.order_id, p.title, i.item_id FROM t_order o, t_order_item i JOIN t_review r ON r.product_id = i.product_id LEFT JOIN t_product p ON p.product_id = r.stars WHERE i.order_id = o.order_id AND i.user_id = o.user_id;
SELECT o.order_id, i.item_id, r.stars FROM t_order_item i RIGHT JOIN t_order o ON i.order_id = o.order_id AND i.user_id = o.user_id JOIN t_review r ON r.review_id = o.order_id WHERE i.item_id IS NULL OR i.quantity > 2;
SELECT u.user_id FROM t_user u WHERE EXISTS (SELECT 1 FROM t_review u WHERE u.stars = 5) AND user_id IN (SELECT user_id FROM t_coupon);
SELECT name FROM t_user WHERE EXISTS (SELECT 1 FROM t_review WHERE stars = referrer_id);
SELECT 1 AS one FROM t_user, t_coupon;

-- Partial aggregates
SELECT count(*), SUM( o.qty ), MAX(o.note), COUNT(o.amount) + 1 FROM t_order o JOIN t_review r ON r.user_id = o.user_id;
SELECT qty, ROUND(AVG(amount), 2) AS mean, AVG(qty) AS same, SUM(ref_no) AS big FROM t_order GROUP BY qty HAVING AVG(amount) > 10;
SELECT SUM(qty) / 7 AS whole, COUNT(*) / 7 AS rows7, AVG(amount / 3) + 0 AS third, SUM(amount / 7) * 1000 AS fine FROM t_order;
SELECT COUNT(*) + 1 AS n, SUM(qty) + 1 AS total, AVG(qty) + 1 AS mean FROM t_order WHERE qty > 1000;
SELECT COUNT(*) + 1 AS n FROM t_order WHERE qty > 1000 GROUP BY 2 + 2 - qty;
SELECT EXTRACT(MONTH FROM created_at), SUM(qty) + 1 AS total FROM t_order GROUP BY EXTRACT(MONTH FROM created_at);
SELECT UPPER(kind) AS kind_of, SUM(points) + COUNT(DISTINCT user_id) AS mixed FROM t_event GROUP BY UPPER(kind);
SELECT status, SUM(SUM(qty)) OVER (ORDER BY status) AS so_far, MIN(status) AS least_status FROM t_order GROUP BY status;
SELECT u.country, COUNT(*) AS n, COUNT(r.stars) AS rated, MAX(u.born) AS youngest FROM t_user u LEFT JOIN t_review r ON r.user_id = u.user_id GROUP BY u.country;
SELECT u.user_id, u.name, u.profile, COUNT(r.stars) AS n FROM t_user u LEFT JOIN t_review r ON r.user_id = u.user_id GROUP BY u.user_id;
SELECT o.order_id, o.note, SUM(i.quantity) * MAX(r.stars) AS n FROM t_order o JOIN t_order_item i ON i.order_id = o.order_id AND i.user_id = o.user_id JOIN t_review r ON r.product_id = i.product_id GROUP BY o.order_id;
SELECT user_id FROM t_review WHERE user_id IN (SELECT user_id FROM t_user GROUP BY user_id HAVING MAX(referrer_id) > 2);
SELECT AVG(weight) * 2 AS twice, SUM(weight) + 1 AS more FROM t_order;
SELECT COUNT(*) AS n FROM t_user CROSS JOIN t_coupon CROSS JOIN t_event;
SELECT MIN(u.user_id) AS least_user, COUNT(*) AS n FROM t_order o, t_user u WHERE o.qty > 1000;

-- Pages, derived tables and bounds
SELECT o.order_id, u.name FROM t_order o LEFT JOIN t_user u ON u.user_id = o.qty ORDER BY o.amount DESC, order_id LIMIT 5 OFFSET 3;
SELECT o.order_id, r.review_id FROM t_order o LEFT JOIN t_review r ON r.user_id = o.user_id WHERE r.stars = 5 ORDER BY o.order_id, r.review_id LIMIT 5;
SELECT SUM(qty) AS n FROM (SELECT order_id, 10 - qty AS qty FROM t_order ORDER BY qty, 1 LIMIT 7) page;
SELECT * FROM (SELECT * FROM t_order ORDER BY order_id LIMIT 20) page WHERE qty = 2;
SELECT n FROM (SELECT qty, ROW_NUMBER() OVER (ORDER BY order_id) AS n FROM t_order) numbered WHERE qty = 2;
WITH once AS (SELECT user_id, SUM(qty) AS n FROM t_order GROUP BY user_id) SELECT n FROM once WHERE user_id + 1 = 8;
WITH twice AS (SELECT user_id, qty FROM t_order) SELECT COUNT(*) AS n FROM twice a, twice b WHERE a.user_id = 7 AND b.qty = a.qty;
SELECT order_id FROM t_order WHERE created_at >= (SELECT MAX(happened_at) FROM t_event WHERE event_id < 9);
SELECT e.event_id FROM t_event e, t_order a, t_order b WHERE a.order_id = 3 AND b.order_id = 50 AND e.happened_at BETWEEN a.created_at AND b.created_at;
SELECT c.code FROM t_coupon c JOIN t_order o ON o.note = c.code OR o.qty = c.pct;
SELECT a.code FROM t_coupon a JOIN t_coupon b ON a.code = b.code WHERE b.pct > 10;
SELECT user_id FROM t_user WHERE (user_id, referrer_id) NOT IN (SELECT user_id, stars FROM t_review);
(SELECT user_id FROM t_review ORDER BY review_id LIMIT 3) UNION ALL (SELECT user_id FROM t_coupon ORDER BY pct, user_id LIMIT 2) ORDER BY user_id;
WITH numbered AS (SELECT qty, COUNT(*) OVER () AS n FROM t_order) SELECT n FROM numbered WHERE qty = 2;
WITH counted AS (SELECT COUNT(*) AS n FROM t_order LIMIT 1) SELECT n FROM counted;
SELECT o.order_id, o.status, u.name FROM t_order o JOIN t_user u ON u.user_id = o.qty + 1 ORDER BY o.order_id DESC LIMIT 2;
SELECT order_id, status FROM t_order WHERE amount > (SELECT AVG(amount) FROM t_order WHERE qty > 1) * 1.5;
SELECT COUNT(*) + 0 AS m, MAX(n) AS most FROM (SELECT qty, COUNT(*) AS n FROM t_order GROUP BY qty) g;
SELECT COUNT(*) + 0 AS m, MAX(n) AS most FROM (SELECT COUNT(*) AS n FROM t_review r LEFT JOIN t_product p ON p.product_id = r.product_id AND p.price > 20 GROUP BY p.product_id) g;
SELECT qty, COUNT(*) + 0 AS n FROM (SELECT qty, ROW_NUMBER() OVER (PARTITION BY status ORDER BY order_id) AS r FROM t_order) w WHERE r < 9 GROUP BY qty;
SELECT qty, MAX(status) AS most, COUNT(*) + 0 AS n FROM (SELECT status AS qty, qty AS status FROM t_order) d GROUP BY qty;
SELECT k, ROUND(SUM(v), 4) AS total FROM (SELECT status AS k, amount / 7 AS v FROM t_order) d GROUP BY k;
SELECT * FROM (SELECT review_id, DENSE_RANK() OVER (PARTITION BY stars ORDER BY user_id DESC) AS r FROM t_review) w WHERE 3 > r AND r > 1;
SELECT * FROM (SELECT review_id, ROW_NUMBER() OVER (PARTITION BY stars ORDER BY review_id) AS r, COUNT(*) OVER (PARTITION BY stars) AS n FROM t_review) w WHERE r = 2;
SELECT * FROM (SELECT review_id, stars, SUM(review_id) OVER (PARTITION BY stars) AS a, COUNT(*) OVER (PARTITION BY user_id) AS b FROM t_review) w WHERE stars = 4;
SELECT review_id, ROW_NUMBER() OVER (ORDER BY review_id) AS r FROM t_review ORDER BY review_id DESC LIMIT 3;
SELECT order_id, COUNT(*) OVER (ORDER BY order_id) AS n FROM t_order ORDER BY order_id DESC LIMIT 3;
SELECT r.review_id FROM t_review r LEFT JOIN t_user u ON u.user_id = r.user_id AND u.user_id < 4 WHERE u.user_id = r.stars OR (u.user_id IS NULL AND r.review_id < 9);
SELECT review_id FROM t_review WHERE user_id IN (SELECT user_id FROM t_user WHERE user_id < 0) OR stars IN (SELECT qty FROM t_order WHERE order_id < 4);
WITH j AS (SELECT r.review_id FROM t_review r JOIN t_user u ON u.user_id = r.user_id) SELECT COUNT(*) AS n FROM j WHERE 1 = 0 UNION ALL SELECT COUNT(*) FROM j;
SELECT COUNT(*) AS n FROM t_review r RIGHT JOIN t_user u ON u.user_id = r.user_id AND 1 <> 1;
WITH o AS (SELECT * FROM t_order), p AS (SELECT * FROM o) SELECT p.* FROM p JOIN t_review r ON r.review_id = p.order_id;
SELECT d.order_id FROM (SELECT * FROM t_order ORDER BY 5 DESC, 1 LIMIT 30) d JOIN t_review r ON r.review_id = d.order_id;
SELECT k, COUNT(*) AS n, SUM(v) AS s FROM (SELECT qty AS k, amount AS v FROM t_order UNION ALL SELECT stars, review_id FROM t_review) u GROUP BY k HAVING COUNT(*) > 1;
SELECT SUM(v / 2) AS s, COUNT(v) AS n FROM (SELECT stars AS v FROM t_review UNION ALL SELECT amount FROM t_order) u;
SELECT user_id, COUNT(*) AS n FROM (SELECT user_id FROM t_user UNION ALL SELECT user_id FROM t_order) u GROUP BY user_id HAVING COUNT(*) > 1 ORDER BY user_id LIMIT 3;
SELECT COUNT(*) AS n, MAX(stars) AS m FROM (SELECT stars FROM t_review WHERE stars < 0 UNION ALL SELECT qty FROM t_order WHERE qty < -9) u;
SELECT r.review_id, u.name FROM t_review r JOIN t_user u ON u.user_id = r.user_id ORDER BY (r.stars) FETCH FIRST 2 ROWS WITH TIES;
