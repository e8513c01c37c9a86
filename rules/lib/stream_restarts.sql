-- For each stream, the safe way to start it on a new checkpoint. `steps` is NULL if its source
-- cannot be read again, or if its sink is not known: no rule may then advise a new checkpoint.
-- Print it with the style `raw`: it holds no text of the log, and is longer than a placeholder may be.
SELECT query_id,
       'You start a second query while the old one still runs, because a new checkpoint has no offsets and no state. '
       || CASE source_kind
          WHEN 'kafka' THEN 'Set startingOffsets to earliest, and check that the topic still holds all the rows that the state is built from.'
          WHEN 'files' THEN 'It reads all the source''s files again, so none may have been deleted or archived.'
          WHEN 'delta' THEN 'It reads the whole source table again, so give it no startingVersion.'
          WHEN 'rate' THEN 'The rate source starts again from its first row.' END
       || ' ' || CASE sink_kind
          WHEN 'files' THEN 'Write to a new folder: the old one''s _spark_metadata would make Spark skip the new batches without an error.'
          WHEN 'delta' THEN 'Write to a new table, or the old one gets every row twice.'
          WHEN 'kafka' THEN 'Write to a new topic, or the old one gets every row twice.'
          WHEN 'foreach-batch' THEN 'Write to a new target, with a new txnAppId if you use one: batch ids start from 0 again, so a write that relies on them would skip or replace data.'
          WHEN 'none' THEN 'The sink stores nothing.' END
       || ' Switch the readers to the new query when it has caught up, and only then stop the old query.' AS steps
FROM streams
