-- Do store customers who lean on coupons also buy more below cost and in bulk? By credit rating.
WITH everyone AS (
  SELECT ss_customer_sk AS customer_sk, count(*) AS lines, sum(ss_net_profit) AS profit,
         count_if(ss_coupon_amt > 0) AS with_coupon,
         count_if(ss_sales_price < ss_wholesale_cost) AS below_cost,
         count_if(ss_quantity >= 50) AS in_bulk
  FROM store_sales
  GROUP BY ss_customer_sk
),
known AS (
  SELECT everyone.*, c_current_cdemo_sk FROM everyone JOIN customer ON c_customer_sk = customer_sk
)
SELECT /*+ BROADCAST(known) */ cd_credit_rating,
       CASE WHEN with_coupon >= 0.25 * lines THEN 'often' ELSE 'seldom' END AS coupons,
       count(*) AS customers,
       sum(profit) AS profit,
       sum(below_cost) / sum(lines) AS below_cost_share,
       sum(in_bulk) / sum(lines) AS bulk_share
FROM known
JOIN customer_demographics ON cd_demo_sk = c_current_cdemo_sk
GROUP BY 1, 2
ORDER BY 1, 2
