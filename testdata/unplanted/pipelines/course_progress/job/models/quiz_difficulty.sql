SELECT
  q.quiz_id,
  q.title,
  count(*) AS attempts,
  avg(CASE WHEN a.score >= q.pass_mark THEN 1 ELSE 0 END) AS pass_rate,
  percentile(a.score, 0.25) AS lower_quartile,
  percentile(a.score, 0.5) AS median_score,
  percentile(a.score, 0.75) AS upper_quartile
FROM attempts a
JOIN quizzes q ON q.quiz_id = a.quiz_id
GROUP BY q.quiz_id, q.title
