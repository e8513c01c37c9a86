-- One row for each night of each stay. Days when the hotel was closed do not count.
WITH nights AS (
  SELECT r.*, explode(sequence(r.check_in, date_add(r.check_in, r.nights - 1))) AS stay_date
  FROM reservations r
  WHERE r.status <> 'cancelled'
)
SELECT n.*, h.hotel_name, h.city, h.rooms
FROM nights n
JOIN hotels h ON h.hotel_id = n.hotel_id
WHERE (n.hotel_id, n.stay_date) NOT IN (SELECT hotel_id, closed_on FROM closures)
