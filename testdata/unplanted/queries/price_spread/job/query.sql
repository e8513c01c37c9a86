-- In which stores and categories does the same item sell at the most uneven prices?
WITH item_prices AS (
  SELECT ss_store_sk, ss_item_sk, count(*) AS lines,
         stddev(ss_sales_price) / avg(double(ss_sales_price)) AS variation,
         max(ss_sales_price) - min(ss_sales_price) AS spread
  FROM store_sales
  WHERE ss_sales_price > 0 AND ss_store_sk IS NOT NULL
  GROUP BY ss_store_sk, ss_item_sk
  HAVING count(*) >= 10
)
SELECT s_store_id, i_category, count(*) AS items, sum(lines) AS lines,
       avg(variation) AS variation, max(spread) AS widest_spread
FROM item_prices
JOIN item ON i_item_sk = ss_item_sk
JOIN store ON s_store_sk = ss_store_sk
WHERE i_category IS NOT NULL
GROUP BY s_store_id, i_category
ORDER BY variation DESC, s_store_id, i_category
LIMIT 40
