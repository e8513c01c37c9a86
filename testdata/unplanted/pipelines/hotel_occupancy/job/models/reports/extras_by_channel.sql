-- What guests spend besides the room, over all years.
SELECT h.hotel_name, r.channel, year(r.check_in) AS year,
       count(DISTINCT r.reservation_id) AS stays,
       count(DISTINCT CASE WHEN c.outlet = 'spa' THEN r.reservation_id END) AS stays_with_spa,
       sum(c.amount_cents) AS extras_cents
FROM reservations r
JOIN hotels h ON h.hotel_id = r.hotel_id
LEFT JOIN folio_charges c ON c.reservation_id = r.reservation_id
WHERE r.status <> 'cancelled'
GROUP BY h.hotel_name, r.channel, year(r.check_in)
