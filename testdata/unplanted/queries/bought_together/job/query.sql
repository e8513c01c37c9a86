-- Which two categories shared a store basket most often in 2002?
WITH basket_lines AS (
  SELECT ss_ticket_number AS ticket, i_category AS category
  FROM store_sales
  JOIN item ON i_item_sk = ss_item_sk
  JOIN date_dim ON d_date_sk = ss_sold_date_sk
  WHERE d_year = 2002
)
SELECT a.category AS first_category, b.category AS second_category,
       count(DISTINCT a.ticket) AS baskets
FROM basket_lines a
JOIN basket_lines b ON a.ticket = b.ticket AND a.category < b.category
GROUP BY a.category, b.category
ORDER BY baskets DESC, first_category, second_category
LIMIT 20
