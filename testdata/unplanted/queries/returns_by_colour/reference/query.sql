-- Which colours of clothing and shoes come back to the stores more than the range as a whole?
-- Every return belongs to exactly one sale, so the two tables need not meet line by line.
WITH by_item AS (
  SELECT ss_item_sk AS item_sk, sum(ss_quantity) AS sold, 0 AS returned FROM store_sales GROUP BY 1
  UNION ALL
  SELECT sr_item_sk, NULL, sum(sr_return_quantity) FROM store_returns GROUP BY 1
),
by_colour AS (
  SELECT i_category, i_color, sum(sold) AS sold, sum(returned) AS returned,
         sum(sum(returned)) OVER () / sum(sum(sold)) OVER () AS overall_rate
  FROM by_item
  JOIN item ON i_item_sk = item_sk
  GROUP BY i_category, i_color
)
SELECT i_category, i_color, sold, returned, returned / sold - overall_rate AS excess_rate
FROM by_colour
WHERE i_category IN ('Men', 'Women', 'Children', 'Shoes') AND sold > 100000
ORDER BY excess_rate DESC, i_category, i_color
LIMIT 30
