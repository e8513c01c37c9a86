-- How much of a customer's spend goes to their favourite store, by decade of birth?
WITH spend AS (
  SELECT ss_customer_sk, ss_store_sk, sum(ss_net_paid) AS store_spend
  FROM store_sales
  JOIN date_dim ON d_date_sk = ss_sold_date_sk
  WHERE d_year IN (2001, 2002) AND ss_customer_sk IS NOT NULL AND ss_store_sk IS NOT NULL
  GROUP BY ss_customer_sk, ss_store_sk
),
loyalty AS (
  SELECT ss_customer_sk, count(*) AS stores,
         max(store_spend) / CAST(sum(store_spend) AS DECIMAL(17, 2)) AS top_share
  FROM spend
  GROUP BY ss_customer_sk
  HAVING sum(store_spend) > 0
)
SELECT floor(c_birth_year / 10) * 10 AS decade, count(*) AS customers,
       avg(stores) AS stores_used, avg(top_share) AS favourite_share
FROM loyalty
JOIN customer ON c_customer_sk = ss_customer_sk
GROUP BY 1
ORDER BY 1
