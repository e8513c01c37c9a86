// The document of the page of `compare`, as src/render/html/compare_page.cpp writes it.

import { RunTables } from "charts/data";
import { Application, Finding } from "shared/data";

export interface Side {
  application: Application;
  cluster: string;
  held_core_ms: number;
  texts: string[];
  tables: RunTables;
}

export interface Timing {
  query: string;
  stage?: string;
  before_ms: number | null;
  after_ms: number | null;
  delta_ms: number;
}

export interface PlanDiff {
  query: string;
  changes: { direction: "regression" | "improvement" | "neutral"; message: string }[];
  /** Each starts with "- ", "+ " or two spaces. */
  lines: string[];
}

export interface Comparison {
  version: string;
  summary: string;
  caveats: string[];
  before: Side;
  after: Side;
  delta_ms: number;
  /** Only the queries that both runs finished were compared. */
  partial: boolean;
  causes: { kind: string; delta_ms: number; message: string }[];
  unexplained_ms: number;
  findings_gone: Finding[];
  findings_new: Finding[];
  prediction: string;
  plans: PlanDiff[];
  changed_plans: number;
  queries: Timing[];
  stages: Timing[];
  settings: { key: string; before: string | null; after: string | null }[];
}
