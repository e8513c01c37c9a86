-- Do store customers who lean on coupons also buy more below cost and in bulk? By credit rating.
WITH everyone AS (
  SELECT ss_customer_sk AS customer_sk, count(*) AS lines, sum(ss_net_profit) AS profit
  FROM store_sales
  GROUP BY ss_customer_sk
),
with_coupon AS (
  SELECT ss_customer_sk AS customer_sk, count(*) AS lines
  FROM store_sales
  WHERE ss_coupon_amt > 0
  GROUP BY ss_customer_sk
),
below_cost AS (
  SELECT ss_customer_sk AS customer_sk, count(*) AS lines
  FROM store_sales
  WHERE ss_sales_price < ss_wholesale_cost
  GROUP BY ss_customer_sk
),
in_bulk AS (
  SELECT ss_customer_sk AS customer_sk, count(*) AS lines
  FROM store_sales
  WHERE ss_quantity >= 50
  GROUP BY ss_customer_sk
)
SELECT cd_credit_rating,
       CASE WHEN coalesce(w.lines, 0) >= 0.25 * e.lines THEN 'often' ELSE 'seldom' END AS coupons,
       count(*) AS customers,
       sum(e.profit) AS profit,
       sum(b.lines) / sum(e.lines) AS below_cost_share,
       sum(k.lines) / sum(e.lines) AS bulk_share
FROM everyone e
LEFT JOIN with_coupon w ON w.customer_sk = e.customer_sk
LEFT JOIN below_cost b ON b.customer_sk = e.customer_sk
LEFT JOIN in_bulk k ON k.customer_sk = e.customer_sk
JOIN customer ON c_customer_sk = e.customer_sk
JOIN customer_demographics ON cd_demo_sk = c_current_cdemo_sk
GROUP BY 1, 2
ORDER BY 1, 2
