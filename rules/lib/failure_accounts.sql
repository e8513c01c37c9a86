-- Each row of `failures`, with the words that all failure rules use for it.
SELECT f.*,
       coalesce(
         (SELECT 'stage ' || s.stage_id || iif(instr(s.label, ' '), ' (' || s.label || ')', '')
          FROM stages s WHERE s.stage_id = f.stage_id),
         'SQL ' || f.sql_id || ' (' || coalesce('streaming batch ' || f.batch_id,
                                                (SELECT label FROM executions e WHERE e.sql_id = f.sql_id)) || ')',
         'the run') AS place,
       nullif(substr(
         iif(lost_executors > 0, ', ' || counted(lost_executors, 'executor') || iif(lost_executors = 1, ' was', ' were') || ' lost', '')
           || iif(failed_tasks > 0, ', ' || counted(failed_tasks, 'task attempt') || ' failed', '')
           || iif(fetch_failures > 0, ', ' || counted(fetch_failures, 'shuffle read') || ' failed', '')
           || iif(lost_outputs > 0, ', ' || counted(lost_outputs, 'finished task') || ' had to run again', ''),
         3), '')
         || iif(failed_jobs > 0, ', and ' || counted(failed_jobs, 'job') || iif(failed_jobs = 1, ' was', ' were') || ' aborted', '')
         || iif(NOT root_cause AND wasted_ms > 0, '. That wasted ' || styled(wasted_ms, 'duration') || ' of task time', '')
         || iif(NOT root_cause AND fatal, '. The application continued', '') AS losses,
       group_function || coalesce(' by ' || group_keys, '') AS group_holder,
       iif(broadcast_id IS NULL, NULL, relation(f.sql_id, broadcast_id)) AS broadcast
FROM failures f
