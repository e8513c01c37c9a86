SELECT
  e.learner_id,
  e.course_id,
  e.track,
  coalesce(w.seconds_watched, 0) AS seconds_watched,
  (SELECT count(*) FROM attempts a
   WHERE a.learner_id = e.learner_id AND a.course_id = e.course_id) AS attempts,
  (SELECT sum(a.score) FROM attempts a
   WHERE a.learner_id = e.learner_id AND a.course_id = e.course_id) AS points,
  (SELECT max(a.submitted_at) FROM attempts a
   WHERE a.learner_id = e.learner_id AND a.course_id = e.course_id) AS last_attempt_at
FROM enrolments e
LEFT JOIN watch_time w ON w.learner_id = e.learner_id AND w.course_id = e.course_id
