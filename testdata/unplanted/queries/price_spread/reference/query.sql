-- In which stores and categories does the same item sell at the most uneven prices?
WITH prices AS (
  SELECT shiftleft(bigint(ss_store_sk), 32) + ss_item_sk AS shelf, double(ss_sales_price) AS price
  FROM store_sales
  WHERE ss_sales_price > 0 AND ss_store_sk IS NOT NULL
),
item_prices AS (
  SELECT shiftright(shelf, 32) AS store_sk, shelf & 4294967295 AS item_sk, count(*) AS lines,
         stddev(price) / avg(price) AS variation, max(price) - min(price) AS spread
  FROM prices
  GROUP BY shelf
  HAVING count(*) >= 10
)
SELECT s_store_id, i_category, count(*) AS items, sum(lines) AS lines,
       avg(variation) AS variation, CAST(max(spread) AS DECIMAL(8, 2)) AS widest_spread
FROM item_prices
JOIN item ON i_item_sk = item_sk
JOIN store ON s_store_sk = store_sk
WHERE i_category IS NOT NULL
GROUP BY s_store_id, i_category
ORDER BY variation DESC, s_store_id, i_category
LIMIT 40
