import { counted } from '../contract/data/counted';
import { personOf } from '../contract/data/person';
import { isHighRisk } from '../contract/manifest/lookup';
import type { Risk } from '../contract/manifest/manifest';
import type { Decision, Decisions, SignOff } from './decisions-file';
import { type Finding, isLive, isSerious, SEVERITY_OF } from './finding';

/** `lapsed`: decided, but the steps concerned have changed since. */
export type Status = 'open' | 'lapsed' | 'overdue' | 'silenced' | Decision['decision'];

export interface JudgedFinding extends Finding {
  readonly severity: (typeof SEVERITY_OF)[Finding['priority']];
  readonly status: Status;
  readonly blocks: boolean;
  readonly decision?: Decision;
}

export interface SignOffStanding {
  readonly status: 'not-needed' | 'missing' | 'lapsed' | 'not-independent' | 'signed';
  readonly entry?: SignOff;
}

export interface Gate {
  readonly passed: boolean;
  /** Why it does not pass, in sentences. */
  readonly blockers: readonly string[];
  readonly signOff: SignOffStanding;
  readonly findings: readonly JudgedFinding[];
}

export function dayOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}

/** `Name <address>` is known by either half. */
export function isSamePerson(one: string, other: string): boolean {
  const namesOf = (person: string): string[] => person.normalize('NFKC').split(/[<>]/).map(personOf).filter(Boolean);
  return namesOf(one).some((name) => namesOf(other).includes(name));
}

/** Why this kind of decision cannot settle the finding; nothing if it can. */
export function unfitBecause(finding: Finding, kind: Decision['decision']): string | undefined {
  if (finding.isError) return 'is an error that stops the saga from compiling. Mend the saga';
  if (finding.priority === 'CRITICAL' && kind === 'follow-up')
    return 'is CRITICAL, and cannot wait for a follow-up. Acknowledge it, or override it';
  if (finding.priority === 'HIGH' && kind === 'acknowledged')
    return 'is HIGH, and passes with a dated follow-up. Give a due date, or override it if it is wrong';
  return undefined;
}

export function isSettled(status: Status): boolean {
  return !['open', 'lapsed', 'overdue'].includes(status);
}

function judge(finding: Finding, decisions: readonly Decision[], today: string): JudgedFinding {
  const own = decisions.filter((each) => each.finding === finding.id && !unfitBecause(finding, each.decision));
  const current = own.findLast(({ basis }) => basis === finding.basis);
  let status: Status = own.length > 0 ? 'lapsed' : 'open';
  if (current) status = current.decision === 'follow-up' && current.due < today ? 'overdue' : current.decision;
  if (!isLive(finding)) status = 'silenced';
  const blocks = isSerious(finding) && !isSettled(status);
  return { ...finding, severity: SEVERITY_OF[finding.priority], status, blocks, decision: current ?? own.at(-1) };
}

/** Those whose decisions let a serious finding pass. */
export function decidersOf(findings: readonly JudgedFinding[]): string[] {
  return findings.flatMap((finding) =>
    isSerious(finding) && !finding.blocks && finding.status !== 'silenced' && finding.decision
      ? [finding.decision.by]
      : [],
  );
}

function signOffStanding(version: string, signOffs: readonly SignOff[], deciders: readonly string[]): SignOffStanding {
  const current = signOffs.filter((entry) => entry.version === version);
  const entry = current.findLast(({ by, author }) => ![author, ...deciders].some((other) => isSamePerson(by, other)));
  if (entry) return { status: 'signed', entry };
  if (current.length > 0) return { status: 'not-independent', entry: current.at(-1) };
  return signOffs.length > 0 ? { status: 'lapsed', entry: signOffs.at(-1) } : { status: 'missing' };
}

const SIGN_OFF_PROBLEMS: Partial<Record<SignOffStanding['status'], string>> = {
  missing: "needs a second person's sign-off",
  lapsed: 'has changed since it was signed off',
  'not-independent': 'was signed off by its author or by someone who decided a finding, and needs a second person',
};

export function applyGate(
  { risk, version, isUnreviewed }: { readonly risk: Risk; readonly version: string; readonly isUnreviewed?: boolean },
  found: readonly Finding[],
  { decisions, signOffs }: Decisions,
  nowMs: number,
): Gate {
  const findings = found.map((finding) => judge(finding, decisions, dayOf(nowMs)));
  const signOff: SignOffStanding = isHighRisk(risk)
    ? signOffStanding(version, signOffs, decidersOf(findings))
    : { status: 'not-needed' };
  const blocking = findings.filter(({ blocks }) => blocks);
  const groups: [JudgedFinding[], string, string][] = [
    [blocking.filter(({ isError }) => isError), 'error', 'to mend before the saga compiles'],
    [
      blocking.filter(({ isError, priority }) => !isError && priority === 'CRITICAL'),
      'CRITICAL finding',
      'to mend, acknowledge or override',
    ],
    [
      blocking.filter(({ priority, status }) => priority === 'HIGH' && status !== 'overdue'),
      'HIGH finding',
      'to mend, or to give a dated follow-up',
    ],
    [blocking.filter(({ status }) => status === 'overdue'), 'follow-up', 'overdue'],
  ];
  const blockers = groups.flatMap(([group, noun, rest]) =>
    group.length > 0 ? [`${counted(group.length, noun)} ${rest}.`] : [],
  );
  if (isUnreviewed)
    blockers.push('Nothing has reviewed this version. Only a model reads prose: run "saga review" with --bedrock.');
  const problem = SIGN_OFF_PROBLEMS[signOff.status];
  if (problem) blockers.push(`This ${risk}-risk saga ${problem}.`);
  return { passed: blockers.length === 0, blockers, signOff, findings };
}
