-- In which months does the first warehouse restock most, and how often had it nearly run out?
WITH weekly AS (
  SELECT inv_date_sk, inv_quantity_on_hand AS on_hand,
         lag(inv_quantity_on_hand) OVER (PARTITION BY inv_item_sk ORDER BY inv_date_sk) AS week_before
  FROM inventory
  WHERE inv_warehouse_sk = 1
)
SELECT d_year, d_moy, count(*) AS restocks,
       sum(on_hand - week_before) AS units_added,
       sum(CASE WHEN week_before < 20 THEN 1 ELSE 0 END) AS from_nearly_empty
FROM weekly
JOIN date_dim ON d_date_sk = inv_date_sk
WHERE on_hand > week_before
GROUP BY d_year, d_moy
ORDER BY d_year, d_moy
