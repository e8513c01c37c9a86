-- After a day's shopping in one channel, where does the customer buy next, and how soon?
WITH visits AS (
  SELECT 'store' AS channel, ss_customer_sk AS customer_sk, ss_sold_date_sk AS day, sum(ss_net_paid) AS paid
  FROM store_sales
  GROUP BY ss_customer_sk, ss_sold_date_sk
  UNION ALL
  SELECT 'catalog', cs_bill_customer_sk, cs_sold_date_sk, sum(cs_net_paid)
  FROM catalog_sales
  GROUP BY cs_bill_customer_sk, cs_sold_date_sk
  UNION ALL
  SELECT 'web', ws_bill_customer_sk, ws_sold_date_sk, sum(ws_net_paid)
  FROM web_sales
  GROUP BY ws_bill_customer_sk, ws_sold_date_sk
),
steps AS (
  SELECT channel, paid,
         lead(channel) OVER journey AS next_channel,
         (lead(day) OVER journey) - day AS days_between,
         lead(paid) OVER journey AS next_paid
  FROM visits
  WHERE customer_sk IS NOT NULL AND day IS NOT NULL
  WINDOW journey AS (PARTITION BY customer_sk ORDER BY day, channel)
)
SELECT channel, coalesce(next_channel, 'none') AS next_channel, count(*) AS visits,
       avg(days_between) AS days_between, sum(paid) AS paid, sum(next_paid) AS next_paid
FROM steps
GROUP BY 1, 2
ORDER BY 1, 2
