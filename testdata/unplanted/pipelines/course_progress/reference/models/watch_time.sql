SELECT
  b.learner_id,
  v.course_id,
  sum(b.seconds_watched) AS seconds_watched,
  max(b.sent_at) AS last_watched_at
FROM heartbeats b
JOIN videos v ON v.video_id = b.video_id
GROUP BY b.learner_id, v.course_id
