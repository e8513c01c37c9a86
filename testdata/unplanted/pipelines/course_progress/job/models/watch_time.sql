SELECT DISTINCT
  b.learner_id,
  v.course_id,
  sum(b.seconds_watched) OVER (PARTITION BY b.learner_id, v.course_id) AS seconds_watched,
  max(b.sent_at) OVER (PARTITION BY b.learner_id, v.course_id) AS last_watched_at
FROM heartbeats b
JOIN videos v ON v.video_id = b.video_id
