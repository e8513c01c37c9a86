-- How many quarters of catalog demand do we hold in stock for each class of expensive jewelry?
WITH stock AS (
  SELECT inv_item_sk AS item_sk, d_year, d_qoy, avg(inv_quantity_on_hand) AS on_hand
  FROM inventory
  JOIN date_dim ON d_date_sk = inv_date_sk
  GROUP BY inv_item_sk, d_year, d_qoy
),
demand AS (
  SELECT cs_item_sk AS item_sk, d_year, d_qoy, sum(cs_quantity) AS units
  FROM catalog_sales
  JOIN date_dim ON d_date_sk = cs_sold_date_sk
  GROUP BY cs_item_sk, d_year, d_qoy
)
SELECT i_class, s.d_year, sum(s.on_hand) / sum(d.units) AS quarters_of_cover,
       sum(CASE WHEN d.units IS NULL THEN 1 ELSE 0 END) AS quarters_without_a_sale
FROM stock s
LEFT JOIN demand d ON d.item_sk = s.item_sk AND d.d_year = s.d_year AND d.d_qoy = s.d_qoy
JOIN item ON i_item_sk = s.item_sk
WHERE i_category = 'Jewelry' AND i_current_price > 5
GROUP BY i_class, s.d_year
ORDER BY i_class, s.d_year
