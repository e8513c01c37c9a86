-- What guests spend besides the room, over all years.
WITH folios AS (
  SELECT reservation_id, bool_or(outlet = 'spa') AS has_spa, sum(amount_cents) AS amount_cents
  FROM folio_charges
  GROUP BY reservation_id
)
SELECT /*+ SHUFFLE_HASH(c) */ h.hotel_name, r.channel, year(r.check_in) AS year,
       count(*) AS stays,
       count_if(c.has_spa) AS stays_with_spa,
       sum(c.amount_cents) AS extras_cents
FROM reservations r
LEFT JOIN folios c ON c.reservation_id = r.reservation_id
JOIN hotels h ON h.hotel_id = r.hotel_id
WHERE r.status <> 'cancelled'
GROUP BY h.hotel_name, r.channel, year(r.check_in)
