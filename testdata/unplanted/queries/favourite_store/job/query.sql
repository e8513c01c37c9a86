-- How much of a customer's spend goes to their favourite store, by decade of birth?
WITH spend AS (
  SELECT DISTINCT
    ss_customer_sk,
    ss_store_sk,
    sum(ss_net_paid) OVER (PARTITION BY ss_customer_sk, ss_store_sk) AS store_spend,
    sum(ss_net_paid) OVER (PARTITION BY ss_customer_sk) AS total_spend
  FROM store_sales
  JOIN date_dim ON d_date_sk = ss_sold_date_sk
  WHERE d_year IN (2001, 2002) AND ss_customer_sk IS NOT NULL AND ss_store_sk IS NOT NULL
),
loyalty AS (
  SELECT ss_customer_sk, count(*) AS stores, max(store_spend) / max(total_spend) AS top_share
  FROM spend
  WHERE total_spend > 0
  GROUP BY ss_customer_sk
)
SELECT floor(c_birth_year / 10) * 10 AS decade, count(*) AS customers,
       avg(stores) AS stores_used, avg(top_share) AS favourite_share
FROM loyalty
JOIN customer ON c_customer_sk = ss_customer_sk
GROUP BY 1
ORDER BY 1
