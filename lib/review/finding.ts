import type { Risk } from '../contract/manifest/manifest';

export const PRIORITIES = ['CRITICAL', 'HIGH', 'MEDIUM', 'LOW'] as const;
export const CATEGORIES = ['COMPENSATION', 'ORDERING', 'IDEMPOTENCY', 'MONITORING', 'TESTING'] as const;
export const RISKS = ['low', 'medium', 'high', 'critical'] as const;

export type Priority = (typeof PRIORITIES)[number];
export type Category = (typeof CATEGORIES)[number];
export type Origin = 'computed' | 'model';

/** The flow review's three severities, by the failure analysis's four priorities. */
export const SEVERITY_OF = { CRITICAL: 'BLOCKER', HIGH: 'WARNING', MEDIUM: 'WARNING', LOW: 'INFO' } as const;

export interface Location {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface Finding {
  /** What a decision names. It outlives edits elsewhere in the saga. */
  readonly id: string;
  readonly rule: string;
  readonly source: Origin;
  readonly priority: Priority;
  readonly category: Category;
  readonly steps: readonly string[];
  readonly description: string;
  readonly recommendation: string;
  readonly location: Location;
  /** A hash of the parts of the saga that it concerns. A decision holds while this is the same. */
  readonly basis: string;
  /** The saga does not compile, which no decision can change. */
  readonly isError?: boolean;
  /** The reason under `silence`. */
  readonly silenced?: string;
  /** The documents that the model cites for it. */
  readonly cites?: readonly string[];
}

export function byPriority(a: Pick<Finding, 'priority'>, b: Pick<Finding, 'priority'>): number {
  return PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority);
}

export function isSerious({ priority }: Pick<Finding, 'priority'>): boolean {
  return priority === 'CRITICAL' || priority === 'HIGH';
}

/** Silencing names nobody, so it is not enough for a critical finding. */
export function isLive({ silenced, priority }: Finding): boolean {
  return silenced === undefined || priority === 'CRITICAL';
}

export function highestRisk(...risks: readonly Risk[]): Risk {
  return RISKS.findLast((risk) => risks.includes(risk)) ?? 'low';
}
