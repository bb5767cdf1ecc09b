import type { RunReport } from 'cdk-saga/runtime';
import type { Declared, Generated } from './generate';
import type { Request, Service } from './service';

const idOf = (path: string): string => path.split('.').at(-1);
const itemOf = (path: string, loop: string): string | undefined => path.match(`\\b${loop}\\[(\\d+)\\]`)?.[1];

/** Whether a step can only have begun once another had ended. */
function follows(later: Declared, laterPath: string, earlier: Declared, earlierPath: string): boolean {
  for (const [depth, { list, index, isOrdered }] of earlier.place.entries()) {
    const other = later.place[depth];
    if (other?.list !== list || itemOf(laterPath, list) !== itemOf(earlierPath, list)) return false;
    if (other.index !== index) return isOrdered && other.index > index;
  }
  return false;
}

/** Holds requests and reports against the service's books, by the rules of docs/guarantees.md. */
export class Judge {
  /** The first breach of each rule. */
  readonly breaches = new Map<string, string>();
  /** The gates that a person has approved. */
  readonly approved = new Set<string>();
  /** The steps that a person has resolved. */
  readonly resolved = new Set<string>();
  /** The leftovers of a run that a person then finished, and so answers for. */
  readonly finished = new Set<string>();
  private readonly inputs = new Map<string, string>();

  constructor(
    private readonly saga: Generated,
    private readonly service: Service,
    private readonly log: (line: string) => void,
  ) {}

  breach(rule: string, detail: string): void {
    if (this.breaches.has(rule)) return;
    this.breaches.set(rule, detail);
    this.log(`WRONG: ${rule}: ${detail}`);
  }

  request(request: Request): void {
    const { verb, step, key, input } = request;
    const path = this.service.pathOf(request);
    if (verb === 'find') return;
    const text = JSON.stringify(input);
    if ((this.inputs.get(key) ?? text) !== text) this.breach('one key has one input', `${verb} ${path}`);
    this.inputs.set(key, text);
    if (verb === 'make' && step.isGated && !this.approved.has(path)) this.breach('a gate holds', path);
    if (verb === 'undo' && path) this.order(step, path);
  }

  private order(step: Declared, path: string): void {
    const { order, onUndoFailure } = this.saga.files['saga.yaml'].rollback;
    const mayPass = order === 'parallel' || onUndoFailure === 'continue' || this.approved.has('plan');
    for (const later of this.service.live().filter((each) => follows(each.step, each.path, step, path))) {
      const detail = `${path} is undone while ${later.path} is live`;
      if (later.step.isPivot) this.breach('nothing is undone past a pivot', detail);
      else if (later.step.kind === 'undoable' && !mayPass) this.breach('undos run in reverse', detail);
    }
  }

  /** Asked whenever the books may have changed. */
  books(): void {
    const { mitigations } = this.service;
    for (const { path } of this.service.live())
      if (this.service.live(path).length > 1) this.breach('no effect is doubled', path);
    const twice = mitigations.find((ref, index) => mitigations.indexOf(ref) !== index);
    if (twice) this.breach('no mitigation is doubled', `key ${twice.slice(-4)}`);
  }

  report(report: RunReport): void {
    this.books();
    const { outcome, steps, leftovers } = report;
    const listed = new Set(leftovers.map(({ path }) => path));
    const coming = this.service.inFlight.filter(({ request }) => request.verb === 'make');
    const present = [...this.service.live(), ...coming.map(({ request }) => ({ ...request, ...request.input }))];
    for (const { path, step } of present) {
      const own = steps.find((each) => each.path === path);
      if (own?.confirmed) this.breach('a confirmed step is gone', path);
      if (outcome === 'rolled-back') this.breach('a clean rollback leaves nothing', path);
      if (outcome === 'mitigated' && step.kind === 'undoable') this.breach('only irreversible effects stay', path);
      if (listed.has(path)) continue;
      if (outcome === 'mitigated' || outcome === 'needs-attention') this.breach('what is left is listed', path);
      const isMeant = this.finished.has(path) || (own?.status === 'done' && !this.isInSkippedBlock(step, path, report));
      if (outcome === 'committed' && !isMeant) this.breach('a commit lists what stays of a skipped step', path);
    }
    if (outcome === 'committed') this.commit(report);
    if (outcome === 'rolled-back' || outcome === 'mitigated') this.rollback(report, listed);
  }

  private isInSkippedBlock({ within }: Declared, path: string, { steps }: RunReport): boolean {
    return steps.some(
      (each) =>
        each.skippedAfter && within.includes(idOf(each.path)) && path.startsWith(each.path.replace(/[^.]+$/, '')),
    );
  }

  private commit({ steps }: RunReport): void {
    for (const { path, status } of steps) {
      const kind = this.saga.declared.get(idOf(path))?.kind;
      if (status !== 'done' || !kind || kind === 'read-only') continue;
      const isThere = this.service.effects.some((each) => each.path === path && (each.removedBy ?? 'hand') === 'hand');
      if (!isThere) this.breach("a commit's done steps are live", path);
    }
  }

  private rollback({ steps }: RunReport, listed: Set<string>): void {
    for (const { path, step, ref, removedBy } of this.service.effects) {
      if (this.resolved.has(path)) continue;
      if (step.hasResidue && removedBy === 'undo' && !listed.has(path)) this.breach('a residue is listed', path);
      const isMitigated = steps.some((each) => each.path === path && each.status === 'mitigated');
      if (step.hasMitigation && isMitigated && !this.service.mitigations.includes(ref))
        this.breach('a mitigated step was mitigated', path);
    }
  }
}
