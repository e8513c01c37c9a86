-- One row for each night of each stay. Days when the hotel was closed do not count.
WITH nights AS (
  SELECT r.*, date_add(r.check_in, night) AS stay_date
  FROM reservations r
  LATERAL VIEW explode(sequence(0, r.nights - 1)) AS night
  WHERE r.status <> 'cancelled' AND date_add(r.check_in, r.nights) > DATE'2024-01-01'
)
SELECT n.*, h.hotel_name, h.city, h.rooms
FROM nights n
LEFT ANTI JOIN closures c ON c.hotel_id = n.hotel_id AND c.closed_on = n.stay_date
JOIN hotels h ON h.hotel_id = n.hotel_id
