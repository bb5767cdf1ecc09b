import { Dice } from './dice';

export const TIMEOUT_MS = 10_000;
const SETTLE_MS = 40_000;
const MAX_DEPTH = 2;

// biome-ignore lint/suspicious/noExplicitAny: a piece of a saga as it is written, which the compiler checks
export type Spec = Record<string, any>;

/** What a saga declares of a step or a tool, which is all that the service and the judge know of it. */
export interface Declared {
  readonly id: string;
  /** The blocks around it, outermost first. */
  readonly within: readonly string[];
  /** Its place in each list around it. The entries of a list that runs side by side have no order. */
  readonly place: readonly { list: string; index: number; isOrdered: boolean }[];
  kind: 'undoable' | 'irreversible' | 'final' | 'read-only';
  honoursKeys: boolean;
  undoHonoursKeys: boolean;
  settleMs: number;
  isGated?: boolean;
  isPivot?: boolean;
  /** It is always rejected, so that rollbacks of whole sagas are common. */
  isDoomed?: boolean;
  hasCheck?: boolean;
  hasResidue?: boolean;
  hasMitigation?: boolean;
  toleratesGone?: boolean;
  supersedes?: string;
}

export interface Generated {
  /** By file name. The root is saga.yaml. */
  readonly files: Record<string, Spec>;
  /** Replies of the agents' model. */
  readonly script: Record<string, unknown[]>;
  readonly declared: Map<string, Declared>;
  readonly features: Set<string>;
}

interface Scope extends Pick<Declared, 'within' | 'place'> {
  readonly file: Spec;
  /** An expression for what precedes an id in a step's path. */
  readonly prefix: string;
  /** Steps that a later one may supersede. */
  readonly earlier: Declared[];
  readonly depth: number;
}

const expression = (text: string): string => `{% ${text} %}`;
/** Differs on every evaluation, so an input that is worked out twice shows. */
const nonce = expression('$uuid()');

export function generate(seed: number, url: string): Generated {
  const dice = new Dice(`saga ${seed}`);
  const saga: Generated = { files: {}, script: {}, declared: new Map(), features: new Set() };
  const superseded = new Set<Declared>();
  let count = 0;
  let isPastPivot = false;

  const note = (feature: string): true => Boolean(saga.features.add(feature)) as true;
  const has = (feature: string, share: number): boolean => dice.chance(share) && note(feature);
  const at = (scope: Scope, list: string, index: number, isOrdered = true): Scope => ({
    ...scope,
    place: [...scope.place, { list, index, isOrdered }],
  });

  function newFile(name: string) {
    const defaults = { timeout: `${TIMEOUT_MS}ms`, retry: { attempts: dice.pick([1, 2, 3]) } };
    saga.files[`${name}.yaml`] = { saga: name, defaults, actions: {} };
    return saga.files[`${name}.yaml`];
  }

  function action({ file }: Scope, verb: string, id: string): string {
    const name = verb === 'make' ? id : `${verb}-${id}`;
    const method = verb === 'find' ? 'GET' : 'POST';
    file.actions[name] = { http: { method, url: `${url}/east/${verb}/${id}` } };
    return name;
  }

  function undoOf(scope: Scope, own: Declared, verb: string) {
    own.undoHonoursKeys = !has(`${verb} ignores keys`, 0.22);
    own.toleratesGone = verb === 'undo' && has('tolerates', 0.3);
    const needsOutput = verb === 'undo' && has('undo needs $output', 0.25);
    return {
      do: action(scope, verb, own.id),
      with: needsOutput ? { id: expression('$output.id') } : { ref: expression('$undoing.key'), nonce },
      idempotent: own.undoHonoursKeys,
      ...(own.toleratesGone && { tolerates: ['Http.404'] }),
    };
  }

  /** What steps and tools have in common. `path` is an expression for the step's path. */
  function call(scope: Scope, id: string, path: string, kind: Declared['kind']) {
    const { within, place } = scope;
    const own: Declared = { id, within, place, kind, honoursKeys: true, undoHonoursKeys: true, settleMs: 0 };
    saga.declared.set(id, own);
    note(kind);
    const step: Spec = {
      do: action(scope, kind === 'read-only' ? 'read' : 'make', id),
      with: { path: expression(path), ref: expression('$key'), nonce },
      rejects: has('rejects a conflict', 0.5) ? ['Http.402', 'Http.409'] : ['Http.402'],
    };
    if (has('retry', 0.4)) step.retry = { attempts: dice.pick([1, 2, 4]), interval: dice.pick(['1s', '20s']) };
    own.hasCheck = has('check', 0.2);
    if (own.hasCheck) step.check = expression('$output.ok');
    if (kind === 'read-only') return { own, step: { ...step, readOnly: true } };

    own.honoursKeys = step.idempotent = !has('ignores keys', kind === 'irreversible' ? 0.7 : 0.25);
    own.settleMs = has('settle', 0.3) ? SETTLE_MS : 0;
    if (own.settleMs) step.settle = `${own.settleMs}ms`;
    if (has('find', 0.4)) {
      step.find = { do: action(scope, 'find', id), with: { ref: expression('$key') } };
      if (dice.chance(0.5)) step.find.output = expression('$output.data[0]');
      else Object.assign(step.find, { with: { ...step.find.with, single: true }, tolerates: ['Http.404'] });
    }
    if (kind === 'undoable') {
      step.undo = undoOf(scope, own, 'undo');
      own.hasResidue = has('residue', 0.08);
      if (own.hasResidue) step.residue = 'A fee stays';
      own.isGated = has('approval', 0.1);
      if (own.isGated) step.approval = { by: 'ops' };
    }
    if (kind === 'irreversible') {
      step.irreversible = 'It cannot be called back';
      own.hasMitigation = has('mitigate', 0.6);
      if (own.hasMitigation) step.mitigate = undoOf(scope, own, 'mitigate');
      own.isGated = !has('waiver', 0.5);
      if (!own.isGated) step.approval = { waived: 'It is harmless' };
    }
    return { own, step };
  }

  function onError(scope: Scope, id: string, choices: string[]) {
    const choice = dice.pick(choices);
    note(`onError ${choice}`);
    const inner = { ...at(scope, `${id} or else`, 0), earlier: [], depth: scope.depth + 1 };
    const rule: Spec = {};
    if (has('onError errors', 0.25)) rule.errors = dice.pick([['Http.402'], ['Http.500', 'Http.NetworkError']]);
    if (choices.includes('escalate') && has('onError retry', 0.15)) rule.retry = { attempts: 2 };
    rule.then = choice === 'fallback' ? { fallback: anyStep(inner) } : choice;
    return [rule];
  }

  function actionStep(scope: Scope) {
    const id = `s${count++}`;
    const isPivot = scope.depth === 0 && !isPastPivot && has('pivot', 0.08);
    isPastPivot ||= isPivot;
    const kinds = ['read-only', 'irreversible', 'irreversible', ...Array(9).fill('undoable')];
    const mayLackUndo = isPastPivot && scope.file.saga === 'saga';
    const kind = mayLackUndo && dice.chance(0.5) ? 'final' : dice.pick(isPivot ? kinds.slice(1) : kinds);
    const { own, step } = call(scope, id, `${scope.prefix} & '${id}'`, kind);
    own.isPivot = isPivot;
    if (isPivot) step.pivot = true;
    const candidates = scope.earlier.filter((each) => !superseded.has(each));
    if (kind === 'undoable' && candidates.length > 0 && has('supersedes', 0.25)) {
      const earlier = dice.pick(candidates);
      superseded.add(earlier);
      own.supersedes = step.supersedes = earlier.id;
    }
    if (kind === 'undoable') scope.earlier.push(own);
    if (kind === 'read-only' && own.hasCheck && has('until', 0.6))
      Object.assign(step, { check: undefined, until: step.check, maxPolls: 2 });
    if (has('when', 0.1)) step.when = expression(dice.pick(['$input.at = "never"', '$exists($input.at)']));
    if (scope.depth <= MAX_DEPTH && dice.chance(0.35))
      step.onError = onError(scope, id, ['skip', 'fallback', 'escalate', 'escalate']);
    else if (!isPivot && has('critical: false', 0.05)) step.critical = false;
    return { id, ...step };
  }

  function sequence(scope: Scope, list: string, length: number) {
    return Array.from({ length }, (_, index) => anyStep(at(scope, list, index)));
  }

  const blocks: Record<string, (scope: Scope, id: string) => object> = {
    group: (scope, id) => ({ steps: sequence(scope, id, 2) }),
    parallel: (scope, id) => ({
      parallel: [0, 1].map((index) => anyStep({ ...at(scope, id, index, false), earlier: [...scope.earlier] })),
    }),
    loop: (scope, id) => ({
      forEach: expression(`[${scope.prefix} & '${id}[0].', ${scope.prefix} & '${id}[1].']`),
      maxItems: 2,
      concurrency: has('concurrent loop', 0.4) ? 2 : 1,
      steps: sequence({ ...scope, prefix: '$item', earlier: [] }, id, dice.pick([1, 2])),
    }),
    'included saga': (scope, id) => {
      const file = newFile(`child-${id}`);
      file.steps = sequence({ ...scope, file, prefix: '$input.at', earlier: [] }, id, dice.pick([1, 2]));
      return { saga: `./child-${id}.yaml`, with: { at: expression(scope.prefix) } };
    },
    agent: (scope, id) => {
      const tools = (['undoable', dice.pick(['undoable', 'irreversible'])] as const).map((kind, index) => {
        const tool = `t${count++}`;
        const path = `${scope.prefix} & '${id}[' & $args.n & '].${tool}'`;
        return { ...call(at(scope, id, index, false), tool, path, kind).step, maxCalls: 3 };
      });
      // A refused call takes no number, and an irreversible tool can be refused only on its second call.
      const chosen = [0, 1, 2].map(() => dice.pick(tools));
      const calls = chosen.map((tool, n) => (tool.irreversible && chosen.indexOf(tool) < n ? tools[0] : tool));
      const [first, ...rest] = calls.map((tool, n) => ({ tool: tool.do, input: { n } }));
      saga.script[id] = [first, ...dice.pick([[], rest, [rest]]), 'Done.'];
      return { agent: { model: 'scripted', goal: 'Use the tools.', maxTurns: 4, tools } };
    },
  };

  function anyStep(scope: Scope) {
    if (scope.depth >= MAX_DEPTH || dice.chance(0.62)) return actionStep(scope);
    const id = `b${count++}`;
    if (has('wait', 0.07)) return { id, wait: '30s' };
    if (has('signal', 0.1)) return { id, signal: `go-${id}` };
    const kind = dice.pick(Object.keys(blocks));
    note(kind);
    const block = blocks[kind]({ ...scope, within: [...scope.within, id], depth: scope.depth + 1 }, id);
    const hasRule = has('onError on a block', 0.4);
    return { id, ...block, ...(hasRule && { onError: onError(scope, id, ['skip', 'fallback']) }) };
  }

  const file = newFile('saga');
  const scope: Scope = { file, prefix: '$input.at', earlier: [], within: [], place: [], depth: 0 };
  Object.assign(file, {
    key: expression('$input.id'),
    risk: 'low',
    approvers: { ops: ['ops@example.com'] },
    escalation: { to: 'ops' },
    ...(has('deadline', 0.1) && { deadline: '90s' }),
    rollback: {
      order: has('parallel rollback', 0.15) ? 'parallel' : 'reverse',
      onUndoFailure: has('onUndoFailure: continue', 0.25) ? 'continue' : 'halt',
      ...(has('rollback approval', 0.1) && { approval: 'always' }),
    },
    steps: sequence(scope, 'saga', dice.pick([2, 3, 3, 4])),
  });
  if (has('a last step that is always rejected', 0.35)) {
    const { own, step } = call(at(scope, 'saga', file.steps.length), 'last', "'last'", 'read-only');
    own.isDoomed = true;
    file.steps.push({ id: 'last', ...step });
  }
  if (has('planner that gives no valid plan', 0.1)) {
    file.planner = { model: 'scripted' };
    saga.script.plan = ['Leave everything as it is.', { steps: [] }];
  }
  return saga;
}
