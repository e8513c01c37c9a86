-- What does each carrier cost us for a unit shipped, and how much of its work is gifts?
WITH shipped AS (
  SELECT 'catalog' AS channel, cs_ship_mode_sk AS mode_sk, count(*) AS lines,
         sum(cs_quantity) AS units, sum(cs_ext_ship_cost) AS ship_cost,
         count_if(cs_bill_customer_sk <> cs_ship_customer_sk) AS gift_lines
  FROM catalog_sales
  GROUP BY cs_ship_mode_sk
  UNION ALL
  SELECT 'web', ws_ship_mode_sk, count(*), sum(ws_quantity), sum(ws_ext_ship_cost),
         count_if(ws_bill_customer_sk <> ws_ship_customer_sk)
  FROM web_sales
  GROUP BY ws_ship_mode_sk
)
SELECT sm_carrier, channel, sum(lines) AS lines,
       CAST(sum(ship_cost) AS DECIMAL(17, 2)) / sum(units) AS cost_per_unit,
       sum(gift_lines) AS gift_lines
FROM shipped
JOIN ship_mode ON sm_ship_mode_sk = mode_sk
GROUP BY sm_carrier, channel
ORDER BY sm_carrier, channel
