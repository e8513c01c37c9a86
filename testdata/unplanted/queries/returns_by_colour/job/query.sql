-- Which colours of clothing and shoes come back to the stores more than the range as a whole?
WITH lines AS (
  SELECT ss_item_sk, ss_quantity, coalesce(sr_return_quantity, 0) AS returned
  FROM store_sales
  LEFT JOIN store_returns ON sr_ticket_number = ss_ticket_number AND sr_item_sk = ss_item_sk
),
by_colour AS (
  SELECT i_category, i_color, sum(ss_quantity) AS sold, sum(returned) AS returned
  FROM lines
  JOIN item ON i_item_sk = ss_item_sk
  GROUP BY i_category, i_color
)
SELECT i_category, i_color, sold, returned,
       returned / sold - (SELECT sum(returned) / sum(sold) FROM by_colour) AS excess_rate
FROM by_colour
WHERE i_category IN ('Men', 'Women', 'Children', 'Shoes') AND sold > 100000
ORDER BY excess_rate DESC, i_category, i_color
LIMIT 30
