-- What does each carrier cost us for a unit shipped, and how much of its work is gifts?
WITH shipped AS (
  SELECT 'catalog' AS channel, cs_order_number AS order_number, cs_item_sk AS item_sk,
         cs_ship_mode_sk AS mode_sk, cs_quantity AS units, cs_ext_ship_cost AS ship_cost,
         cs_bill_customer_sk <> cs_ship_customer_sk AS is_gift
  FROM catalog_sales
  UNION
  SELECT 'web', ws_order_number, ws_item_sk, ws_ship_mode_sk, ws_quantity, ws_ext_ship_cost,
         ws_bill_customer_sk <> ws_ship_customer_sk
  FROM web_sales
)
SELECT sm_carrier, channel, count(*) AS lines,
       sum(ship_cost) / sum(units) AS cost_per_unit,
       sum(CASE WHEN is_gift THEN 1 ELSE 0 END) AS gift_lines
FROM shipped
JOIN ship_mode ON sm_ship_mode_sk = mode_sk
GROUP BY sm_carrier, channel
ORDER BY sm_carrier, channel
