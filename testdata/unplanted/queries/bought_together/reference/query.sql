-- Which two categories shared a store basket most often in 2002?
WITH categories AS (
  SELECT i_category AS category, shiftleft(1L, row_number() OVER (ORDER BY i_category)) AS flag
  FROM item
  WHERE i_category IS NOT NULL
  GROUP BY i_category
),
baskets AS (
  SELECT /*+ BROADCAST(categories) */ bit_or(flag) AS flags
  FROM store_sales
  JOIN date_dim ON d_date_sk = ss_sold_date_sk
  JOIN item ON i_item_sk = ss_item_sk
  JOIN categories ON category = i_category
  WHERE d_year = 2002
  GROUP BY ss_ticket_number
),
mixes AS (
  SELECT flags, count(*) AS baskets FROM baskets GROUP BY flags
)
SELECT /*+ BROADCAST(a, b) */ a.category AS first_category, b.category AS second_category,
       sum(baskets) AS baskets
FROM mixes
JOIN categories a ON flags & a.flag <> 0
JOIN categories b ON flags & b.flag <> 0 AND a.category < b.category
GROUP BY a.category, b.category
ORDER BY baskets DESC, first_category, second_category
LIMIT 20
