SELECT country, max(cents) AS most FROM spend GROUP BY country
