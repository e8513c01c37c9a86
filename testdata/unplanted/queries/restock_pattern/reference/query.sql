-- In which months does the first warehouse restock most, and how often had it nearly run out?
WITH weekly AS (
  SELECT inv_date_sk, inv_quantity_on_hand AS on_hand,
         lag(inv_quantity_on_hand) OVER (PARTITION BY inv_item_sk ORDER BY inv_date_sk) AS week_before
  FROM inventory
  WHERE inv_warehouse_sk = 1
),
by_day AS (
  SELECT inv_date_sk, count(*) AS restocks, sum(on_hand - week_before) AS units_added,
         count_if(week_before < 20) AS from_nearly_empty
  FROM weekly
  WHERE on_hand > week_before
  GROUP BY inv_date_sk
)
SELECT d_year, d_moy, sum(restocks) AS restocks, sum(units_added) AS units_added,
       sum(from_nearly_empty) AS from_nearly_empty
FROM by_day
JOIN date_dim ON d_date_sk = inv_date_sk
GROUP BY d_year, d_moy
ORDER BY d_year, d_moy
