// The document of the index: that of `report --format json`, with the runs added.

import { Gain, FixDetails } from "shared/data";
import { Packed } from "shared/packed.js";

export interface RunReference {
  id: string;
  start_time: number;
  source: string;
  page: string | null;
}

export interface FleetFix extends FixDetails {
  id: string;
  rule: string;
  category: string;
  severity: string;
  title: string;
  message: string;
  job_id: string;
  job_label: string;
  job_runs: number;
  runs: number;
  gone: boolean;
  tried_in_vain: boolean;
  history: { status: "new" | "always" | "since" | "sometimes" } | null;
  /** Its part of the total. */
  saving: Gain | null;
  saving_alone: Gain | null;
  latest_run: RunReference;
}

export type Trend = [start: number, ms: number, state: "usual" | "slower" | "failed"][];

export interface Cliff {
  passed: boolean;
  in_ms: number;
  message: string;
  advice: string;
}

export interface Job {
  id: string;
  label: string;
  user: string;
  runs: number;
  failed: number;
  median_ms: number;
  held_core_ms: number;
  saving: Gain;
  history: { cliffs: Cliff[] } | null;
  trend: Trend;
}

export interface Slowdown {
  job_id: string;
  job_label: string;
  slow_runs: number;
  before_ms: number;
  since_ms: number;
  before_run: RunReference;
  run: RunReference;
  causes: { kind: string; delta_ms: number; message: string }[];
  trend: Trend;
}

export interface Waste {
  name: string;
  runs: number;
  held_core_ms: number;
  saving: Gain;
}

export interface FailureCause {
  rule: string;
  title: string;
  message: string;
  runs: number;
  jobs: number;
  held_core_ms: number;
  latest_run: RunReference;
}

export interface Run {
  id: string;
  attempt: string;
  name: string;
  job_id: string;
  user: string;
  queue: string;
  start: number;
  ms: number;
  outcome: string;
  complete: number;
  held_core_ms: number;
  saved_core_ms: number;
  saved_ms: number;
  saved_money: number | null;
  /** Of its first finding. */
  rule: string;
  /** The rule of its root cause, if it failed and the log shows why. */
  cause: string;
  /** Those that have a part in its saving, separated by spaces. */
  categories: string;
  /** Positions in the fixes. */
  fixes: number[];
  /** It is one of a slowdown's. */
  slow: number;
  page: string;
  copies: number;
}

export interface FleetDocument {
  version: string;
  scope: string;
  verdict: string;
  /** Null without prices. */
  currency: string | null;
  totals: {
    runs: number;
    jobs: number;
    fixes: number;
    failed: number;
    incomplete: number;
    unreadable: number;
    held_core_ms: number;
    money: number | null;
    saving: Gain;
  };
  fixes: FleetFix[];
  jobs: Job[];
  slowdowns: Slowdown[];
  waste: { by_category: Waste[]; by_user: Waste[]; by_queue: Waste[] };
  failures: FailureCause[];
  unreadable: { source: string; problem: string }[];
  texts: string[];
  run_table: Packed<Run>;
}

export interface Fleet extends FleetDocument {
  runs: Run[];
}
