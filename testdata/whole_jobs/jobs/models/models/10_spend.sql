SELECT c.customer_id, c.country, sum(o.cents) AS cents
FROM orders o JOIN customers c ON c.customer_id = o.customer_id
GROUP BY c.customer_id, c.country
