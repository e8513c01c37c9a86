-- "12 classmates are ahead of you"
SELECT
  me.learner_id,
  me.course_id,
  me.points,
  count(other.learner_id) AS classmates_ahead
FROM gradebook me
LEFT JOIN gradebook other ON other.course_id = me.course_id AND other.points > me.points
WHERE me.points IS NOT NULL
GROUP BY me.learner_id, me.course_id, me.points
