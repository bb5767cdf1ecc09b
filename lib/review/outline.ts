import { isGated, rejectsOf } from '../check/step-traits';
import { honoursKeys, undoRequestsFor } from '../check/undo-requests';
import { PLAN_PATH } from '../contract/manifest/paths';
import { actionSpec, type Effectful, isIdempotent } from '../spec/calls';
import type { Path } from '../spec/text/source';
import { runsSideBySide, type SagaFile, type SpecStep, type StepKind } from '../spec/tree';

/** `undeclared`: the step says nothing of its effect, as is allowed after a pivot. `none`: it has no effect of its own. */
export type Reversibility = 'yes' | 'partial' | 'no' | 'undeclared' | 'none';

/** A step or a tool as a review sees it. Made from the spec, so that a draft has one too. */
export interface OutlineStep {
  readonly id: string;
  readonly kind: StepKind | 'tool' | undefined;
  readonly spec: Effectful['spec'];
  readonly file: SagaFile;
  readonly path: Path;
  readonly position: number;
  /** The enclosing blocks, outermost first, each with the entry that leads here. */
  readonly within: readonly { readonly block: OutlineStep; readonly entry: number }[];
  /** The step in whose place this one runs, and an error that brings that about. */
  readonly fallbackOf?: { readonly step: OutlineStep; readonly error?: string };
  readonly reversible: Reversibility;
  /** The actions that may undo or mitigate it. */
  readonly undos: readonly string[];
  readonly undoHonoursKeys: boolean;
  /** The pivot, or the first step to run in its place. */
  readonly isPivot: boolean;
  /** The pivot, or a step after it. */
  readonly pastPivot: boolean;
  readonly isGated: boolean;
  readonly isIdempotent: boolean;
  readonly rejects: readonly string[];
  readonly hasCallback: boolean;
  readonly hasStrictOutput: boolean;
}

/** A few small files can include each other into millions of steps; such a saga does not compile. */
const MAX_OUTLINED = 2000;

function reversibilityOf(spec: Effectful['spec']): Reversibility {
  if (spec.do === undefined || spec.readOnly) return 'none';
  if (spec.irreversible) return 'no';
  return !spec.undo ? 'undeclared' : spec.residue ? 'partial' : 'yes';
}

type Placed = Pick<
  OutlineStep,
  'id' | 'kind' | 'spec' | 'file' | 'path' | 'within' | 'fallbackOf' | 'isPivot' | 'pastPivot'
>;
type Around = Pick<OutlineStep, 'file' | 'within' | 'fallbackOf' | 'pastPivot'> & { readonly prefix: string };

/** Every step in the order of the spec, with included sagas in place, under the ids that a run uses. */
export function outlineOf(root: SagaFile): OutlineStep[] {
  const outline: OutlineStep[] = [];
  const taken = new Set(root.byId.keys());

  function add(placed: Placed): OutlineStep {
    const { spec, file } = placed;
    const action = actionSpec(file, spec.do ?? '');
    const requests = undoRequestsFor(file, placed);
    const step = {
      ...placed,
      position: outline.length,
      reversible: reversibilityOf(spec),
      undos: requests.map(({ call }) => call.do),
      undoHonoursKeys: requests.every((request) => honoursKeys(file, request)),
      isGated: isGated(spec),
      isIdempotent: isIdempotent(file, spec),
      rejects: rejectsOf(file, spec),
      hasCallback: action.callback !== undefined,
      hasStrictOutput: (file.spec.strict || root.spec.strict) === true && action.output !== undefined,
    };
    outline.push(step);
    return step;
  }

  function visit(step: SpecStep, around: Around): void {
    if (outline.length >= MAX_OUTLINED) return;
    const { prefix, ...rest } = around;
    const { spec, kind, path, child, isPivot } = step;
    const pastPivot = around.pastPivot || step.pastPivot;
    const block = add({ ...rest, id: prefix + spec.id, kind, spec, path, isPivot, pastPivot });
    const inside = (entry: number): Around => ({ ...around, pastPivot, within: [...around.within, { block, entry }] });
    for (const [entry, inner] of step.children.entries()) visit(inner, inside(entry));
    for (const [entry, tool] of (spec.agent?.tools ?? []).entries()) {
      const at = [...path, 'agent', 'tools', entry];
      const id = taken.has(tool.do) || tool.do === PLAN_PATH ? `${block.id}.${tool.do}` : tool.do;
      taken.add(id);
      add({ ...inside(entry), id, kind: 'tool', spec: tool, path: at, isPivot });
    }
    if (child) {
      const ids = [...child.byId.keys()];
      const own = ids.some((id) => taken.has(id)) ? `${block.id}.` : '';
      for (const id of ids) taken.add(own + id);
      for (const [entry, inner] of child.root.entries()) visit(inner, { ...inside(entry), file: child, prefix: own });
    }
    for (const [index, fallback] of step.fallbacks)
      visit(fallback, { ...around, fallbackOf: { step: block, error: spec.onError?.[index]?.errors?.[0] } });
  }

  for (const step of root.root) visit(step, { file: root, within: [], pastPivot: false, prefix: '' });
  return outline;
}

export function callsAction(step: OutlineStep): boolean {
  return step.spec.do !== undefined;
}

export function hasBranches({ kind }: OutlineStep): boolean {
  return kind !== 'tool' && runsSideBySide(kind);
}

/** Whether the two can be under way at once: in sibling branches, or in items of a loop that runs several. */
export function canOverlap(one: OutlineStep, other: OutlineStep): boolean {
  return one.within.some(({ block, entry }, depth) => {
    const shared = other.within[depth];
    if (shared?.block !== block) return false;
    return hasBranches(block) ? shared.entry !== entry : (block.spec.concurrency ?? 1) > 1;
  });
}
