SELECT city, channel, room_type, month(stay_date) AS month,
       count(*) AS room_nights,
       sum(rate_cents) AS revenue_cents
FROM room_nights
WHERE year(stay_date) = 2024
GROUP BY city, channel, room_type, month(stay_date)
