// What the documents of several pages hold.

export interface Saving {
  wall_ms: number;
  low_ms: number;
  high_ms: number;
  basis: string;
}

/** What a scenario saves; negative where it costs. */
export interface Gain {
  wall_ms: number;
  low_ms: number;
  high_ms: number;
  held_core_ms: number;
  /** Null without prices. */
  money: number | null;
}

export interface FixDetails {
  summary: string;
  flags: string[];
  code: string;
  condition: string;
  note?: string;
  safety?: "safe" | "conditional" | "sketch" | null;
  language?: string | null;
  other_code?: Record<string, string>;
}

export interface Fix extends FixDetails {
  price: string;
  saving: Saving | null;
}

export interface Finding {
  id: string;
  rule: string;
  category: string;
  severity: "info" | "warning" | "critical";
  title: string;
  message: string;
  where: string;
  /** Its line in the job's code; known only with --source. */
  location?: { file: string; line: number; text: string } | null;
  root_cause: boolean;
  details: string[];
  stage_id: number | null;
  stage_ids: number[];
  job_ids: number[];
  sql_id: number | null;
  operator_id: number | null;
  fixes: Fix[];
  /** Its part of what the run's fixes save together. */
  share?: Gain | null;
}

export interface Application {
  id: string;
  attempt: string;
  name: string;
  spark_version: string;
  start_time: number;
  duration_ms: number;
  duration_estimated: boolean;
  busy_ms: number;
  outcome: "succeeded" | "failed" | "unknown";
}
