-- During which promotions did the catalog take the most money a day?
WITH daily AS (
  SELECT cs_sold_date_sk, p_promo_sk AS running_promo_sk, count(*) AS lines, sum(cs_net_paid) AS paid
  FROM catalog_sales
  LEFT JOIN promotion
    ON p_promo_sk = cs_promo_sk AND cs_sold_date_sk BETWEEN p_start_date_sk AND p_end_date_sk
  GROUP BY cs_sold_date_sk, p_promo_sk
)
SELECT p_promo_id, p_promo_name,
       p_end_date_sk - p_start_date_sk + 1 AS days,
       sum(lines) AS lines,
       sum(paid) / (p_end_date_sk - p_start_date_sk + 1) AS takings_per_day,
       sum(CASE WHEN running_promo_sk = p_promo_sk THEN paid ELSE 0 END) AS with_its_code
FROM promotion
JOIN daily ON cs_sold_date_sk BETWEEN p_start_date_sk AND p_end_date_sk
GROUP BY p_promo_id, p_promo_name, p_start_date_sk, p_end_date_sk
ORDER BY takings_per_day DESC, p_promo_id
LIMIT 25
