CREATE TABLE out.running_to_date USING parquet AS
WITH daily AS (
  SELECT customer_id, ordered_on, sum(amount) AS spent FROM shop.orders GROUP BY 1, 2
)
SELECT a.customer_id, a.ordered_on, sum(b.spent) AS to_date, count(*) AS days
FROM daily a
JOIN daily b -- Each earlier day.
  ON a.customer_id = b.customer_id AND b.ordered_on <= a.ordered_on
GROUP BY a.customer_id, a.ordered_on;

CREATE TABLE out.running_sliding USING parquet AS
select later.product_id, avg(earlier.cost) as usual, max(later.price) as dearest, sum(earlier.price) as paid
from shop.sales earlier, shop.sales later
where earlier.customer_id = later.customer_id
  and later.units > 1
  and earlier.units between later.units - 2 and later.units - 1
group by later.product_id
having count(*) > 2;

CREATE TABLE out.running_outer USING parquet AS
SELECT o.order_id, count(*) AS pairs, count(p.order_id) AS to_come, sum(p.amount) AS due
FROM shop.orders o
LEFT JOIN shop.orders p ON p.customer_id = o.customer_id AND p.ordered_on > o.ordered_on
WHERE o.status = 'paid'
GROUP BY o.order_id;

CREATE TABLE out.running_filtered_refused USING parquet AS
SELECT o.order_id, sum(p.amount) AS paid
FROM shop.orders o
JOIN shop.orders p ON p.customer_id = o.customer_id AND p.ordered_on <= o.ordered_on
WHERE p.status = 'paid'
GROUP BY o.order_id;

CREATE TABLE out.grouped_distinct USING parquet AS
SELECT DISTINCT s.customer_id AS buyer, product_id,
       sum(price) OVER (PARTITION BY s.customer_id, product_id) AS paid,
       -- Of those with a cost.
       avg(cost) OVER (PARTITION BY s.customer_id, product_id) + 1 AS cost
FROM shop.sales s
WHERE units > 1;

CREATE TABLE out.grouped_outside USING parquet AS
WITH counted AS (SELECT customer_id, count(*) OVER (PARTITION BY customer_id) AS n FROM shop.orders)
SELECT DISTINCT n FROM counted;

CREATE TABLE out.joined_star USING parquet AS
SELECT *, amount / sum(amount + 1) OVER (PARTITION BY customer_id) AS share
FROM shop.orders
WHERE status = 'paid' OR amount > 40;

CREATE TABLE out.joined_commas USING parquet AS
SELECT o.order_id, max(o.amount) OVER (PARTITION BY c.country, o.status) AS most
FROM shop.orders o, shop.customers c
WHERE o.customer_id = c.customer_id;

CREATE TABLE out.joined_random_refused USING parquet AS
SELECT order_id, count(*) OVER (PARTITION BY status) AS n, int(rand()) AS zero FROM shop.orders;

CREATE TABLE out.sets_counts USING parquet AS
SELECT product_id, count(DISTINCT customer_id) AS buyers, sum(price) AS paid,
       count(DISTINCT cost) FILTER (WHERE units > 2) AS costs
FROM shop.sales
GROUP BY product_id
HAVING count(DISTINCT units) > 1;

CREATE TABLE out.sets_pairs_refused USING parquet AS
SELECT status, count(DISTINCT customer_id, product_id) AS pairs, count(DISTINCT amount) AS amounts
FROM shop.orders GROUP BY status;

CREATE TABLE out.early_window USING parquet AS
WITH numbered AS (
  SELECT customer_id AS shopper, amount,
         row_number() OVER (PARTITION BY customer_id ORDER BY order_id) AS n
  FROM shop.orders
)
SELECT shopper, amount, n FROM numbered JOIN shop.customers c ON c.customer_id = shopper WHERE country = 'SE';
