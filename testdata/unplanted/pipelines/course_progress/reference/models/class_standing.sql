-- "12 classmates are ahead of you"
SELECT
  learner_id,
  course_id,
  points,
  bigint(rank() OVER (PARTITION BY course_id ORDER BY points DESC) - 1) AS classmates_ahead
FROM gradebook
WHERE points IS NOT NULL
