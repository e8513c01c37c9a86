-- The last price that we saw for each competitor and night.
SELECT hotel_id, stay_date, competitor, price_cents
FROM (
  SELECT *, row_number() OVER (PARTITION BY hotel_id, stay_date, competitor ORDER BY shop_id DESC) AS rn
  FROM rate_shops
)
WHERE rn = 1
