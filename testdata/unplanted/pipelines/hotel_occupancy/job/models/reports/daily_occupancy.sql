WITH sold AS (
  SELECT hotel_id, hotel_name, city, rooms, stay_date,
         count(*) AS rooms_sold,
         sum(rate_cents) AS revenue_cents
  FROM room_nights
  WHERE year(stay_date) = 2024
  GROUP BY hotel_id, hotel_name, city, rooms, stay_date
),
market AS (
  SELECT hotel_id, stay_date, avg(price_cents) AS market_cents
  FROM market_rates
  GROUP BY hotel_id, stay_date
)
SELECT s.hotel_name, s.city, s.stay_date, s.rooms_sold,
       s.rooms_sold / s.rooms AS occupancy,
       s.revenue_cents / s.rooms AS revpar_cents,
       s.revenue_cents / s.rooms_sold / m.market_cents AS rate_index
FROM sold s
LEFT JOIN market m ON m.hotel_id = s.hotel_id AND m.stay_date = s.stay_date
