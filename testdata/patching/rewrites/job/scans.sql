CREATE TABLE out.merge_scalars USING parquet AS
SELECT category,
       (SELECT count(*) FROM shop.sales WHERE units % 3 = 0) AS few,
       -- Mean prices.
       (SELECT avg(price) FROM shop.sales WHERE units % 3 = 1) AS some,
       (SELECT sum(price) + 1 FROM shop.sales WHERE units % 3 = 2 OR cost IS NULL) AS many
FROM shop.products;

CREATE TABLE out.merge_derived USING parquet AS
WITH buyers AS (SELECT * FROM shop.customers)
SELECT *
FROM (SELECT count(*) AS small FROM shop.orders WHERE amount % 10 < 3 AND length(status) = 4) a,
     (SELECT count(*) AS large, max(amount) AS top FROM shop.orders WHERE amount % 10 > 6 AND length(status) = 4) b,
     (SELECT count(*) AS n FROM buyers) c;

CREATE TABLE out.merge_disjoint USING parquet AS
SELECT 'seen' AS step, customer_id FROM (SELECT *, lower(kind) AS k FROM shop.events) WHERE k = 'view'
UNION
-- Purchases.
SELECT 'bought', customer_id FROM (SELECT *, lower(kind) AS k FROM shop.events) WHERE k = 'buy';

CREATE TABLE out.merge_overlapping USING parquet AS
SELECT order_id, amount AS value FROM shop.orders WHERE amount % 2 = 0
UNION ALL
SELECT order_id, product_id FROM shop.orders WHERE amount % 3 = 0 OR customer_id % 2 = 0;

CREATE TABLE out.merge_grouped USING parquet AS
SELECT 'even' AS kind, status, sum(amount) AS total FROM shop.orders WHERE amount % 2 = 0 GROUP BY status
UNION ALL
SELECT 'thirds', status, count(*) FROM shop.orders WHERE amount % 3 = 0 GROUP BY status;

CREATE TABLE out.merge_keyed USING parquet AS
WITH small AS (
  SELECT s.product_id AS product, customer_id % 3 AS third, sum(price) AS paid, count(*) AS n
  FROM shop.sales s WHERE units % 5 < 2 AND customer_id % 19 < 2 GROUP BY 1, 2
), large AS (
  -- Only the groups with several.
  SELECT s.product_id, customer_id % 3 AS third, avg(cost) AS cost
  FROM shop.sales s WHERE units % 5 > 2 GROUP BY s.product_id, customer_id % 3 HAVING count(*) > 3
), every AS (
  SELECT product_id, customer_id % 3 AS third, max(price) AS dearest FROM shop.sales s GROUP BY ALL
)
SELECT e.*, paid, n, cost
FROM every e
LEFT JOIN small ON product = e.product_id AND small.third = e.third
LEFT JOIN large l ON l.product_id = e.product_id AND l.third = e.third;

CREATE TABLE out.merge_correlated USING parquet AS
SELECT c.customer_id,
       (SELECT count(*) FROM shop.orders o WHERE o.customer_id = c.customer_id AND amount % 7 = 0) AS n,
       (SELECT sum(amount) FROM shop.orders o WHERE c.customer_id = o.customer_id) AS paid
FROM shop.customers c;

CREATE TABLE out.merge_distinct_refused USING parquet AS
SELECT *
FROM (SELECT avg(price) AS mean, count(DISTINCT price) AS prices FROM shop.sales WHERE units % 5 = 1) a,
     (SELECT count(cost) AS costs, count(DISTINCT cost) AS kinds FROM shop.sales WHERE units % 5 = 2) b;
