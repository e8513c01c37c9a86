WITH totals AS (
  SELECT learner_id, course_id, count(*) AS attempts, sum(score) AS points, max(submitted_at) AS last_attempt_at
  FROM attempts
  GROUP BY learner_id, course_id
)
SELECT
  e.learner_id,
  e.course_id,
  e.track,
  coalesce(w.seconds_watched, 0) AS seconds_watched,
  coalesce(t.attempts, 0) AS attempts,
  t.points,
  t.last_attempt_at
FROM enrolments e
LEFT JOIN watch_time w ON w.learner_id = e.learner_id AND w.course_id = e.course_id
LEFT JOIN totals t ON t.learner_id = e.learner_id AND t.course_id = e.course_id
