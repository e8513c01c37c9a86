-- The last price that we saw for each competitor and night.
SELECT hotel_id, stay_date, competitor, max_by(price_cents, shop_id) AS price_cents
FROM rate_shops
WHERE stay_date BETWEEN DATE'2024-01-01' AND DATE'2024-12-31'
GROUP BY hotel_id, stay_date, competitor
