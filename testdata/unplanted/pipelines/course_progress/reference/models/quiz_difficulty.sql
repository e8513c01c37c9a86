WITH scores AS (
  SELECT quiz_id, score, count(*) AS n FROM attempts GROUP BY quiz_id, score
),
by_quiz AS (
  SELECT
    q.quiz_id,
    q.title,
    sum(s.n) AS attempts,
    sum(CASE WHEN s.score >= q.pass_mark THEN s.n ELSE 0 END) / sum(s.n) AS pass_rate,
    percentile(s.score, array(0.25, 0.5, 0.75), s.n) AS quartiles
  FROM scores s
  JOIN quizzes q ON q.quiz_id = s.quiz_id
  GROUP BY q.quiz_id, q.title
)
SELECT quiz_id, title, attempts, pass_rate,
  quartiles[0] AS lower_quartile, quartiles[1] AS median_score, quartiles[2] AS upper_quartile
FROM by_quiz
