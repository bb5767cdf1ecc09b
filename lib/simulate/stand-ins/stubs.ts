import { expressionIn } from '../../contract/data/expression';
import { isObject, type Json, type JsonObject, own } from '../../contract/data/json';
import { stepOf, stepsWithin } from '../../contract/manifest/lookup';
import type {
  ActionStep,
  AgentStep,
  Call,
  Effect,
  Manifest,
  SignalStep,
  Step,
  Template,
} from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { phaseOf } from '../calls/endpoints';
import type { Subject } from '../subject';
import type { Fixtures } from './fixtures';
import { idFieldsOf, withId } from './made-ids';
import { sampleOf } from './sample';
import { actsForReal, withPlainFinds } from './stubbed-finds';

/** The var that lists the conditions that a scenario makes false. */
export const FALSE_CONDITIONS = 'simulatedFalse';
const MISS = 'simulatedMiss';
/** A stub gives the same answer every time, so more polls would show nothing more. */
export const STUB_POLLS = 3;
const STAND_IN_ITEMS = 2;
/** In place of a computed wait that reads made-up values. */
const STAND_IN_WAIT = '1m';
/** What a call without a `with` may read. */
const INHERITED: Template = { value: null, uses: ['input', 'item'], steps: [] };

function withUndos(effect: Effect, change: (call: Call) => Call): Effect {
  if (effect.kind === 'undo') return { ...effect, undo: change(effect.undo) };
  if (effect.kind === 'choose') return { ...effect, options: effect.options.map(change) };
  return effect.kind === 'irreversible' && effect.mitigate ? { ...effect, mitigate: change(effect.mitigate) } : effect;
}

export function missing(output: unknown): JsonObject {
  return { ...(isObject(output) && output), [MISS]: true };
}

function rewritten(template: Template, rewrite: (source: string) => string): Template {
  const source = expressionIn(template.value);
  return source === undefined ? template : { ...template, value: `{% ${rewrite(source)} %}` };
}

/**
 * What targets answer when they are not called. A condition would judge a made-up output by chance, and leave the rest
 * of the saga untried; so where one reads such an output, the scenario decides it instead.
 */
export class Stubs {
  /** The manifest that the simulated functions run with. Only its conditions and finds differ from the deployed one's. */
  readonly manifest: Manifest;
  /** The steps with a `check`, `until`, `when` or `forEach` that scenarios decide. */
  readonly decided = new Set<string>();
  /** The conditions that are true unless a scenario starts with them false, such as `when:gift`. */
  readonly optional: string[] = [];
  private readonly samples = new Map<string, Json>();
  private readonly idFields: ReadonlyMap<string, string[][]>;

  constructor(
    private readonly subject: Subject,
    private readonly fixtures: Fixtures,
    private readonly isReal: (action: string) => boolean,
    /** `with-step`: a real `find` is asked only about a step that acts for real. */
    private readonly finds: 'with-step' | 'as-given' = 'with-step',
  ) {
    this.idFields = idFieldsOf(subject.manifest);
    for (const [action, schema] of subject.outputSchemas) this.samples.set(action, sampleOf(schema));
    const steps = subject.manifest.steps.map((step) => this.steered(step));
    this.manifest = withPlainFinds({ ...subject.manifest, steps }, (step) => this.hasRealFind(step));
  }

  hasRealFind(step: ActionStep): boolean {
    if (!step.find || !this.isReal(step.find.action)) return false;
    return this.finds === 'as-given' || actsForReal(this.subject.manifest, step, this.isReal);
  }

  reply(request: CallRequest): Json {
    const phase = phaseOf(this.manifest, request);
    if (phase !== 'do') return phase === 'verify' || null;
    const { step: path, key } = request.context;
    const { id } = parsePath(path);
    const output = this.output(path, request.action.name);
    if (this.fixture(path, id, request.action.name) !== undefined) return output;
    return (this.idFields.get(id) ?? []).reduce((made, fields) => withId(made, fields, key), output);
  }

  output(path: string, action: string): Json {
    const fixture = this.fixture(path, parsePath(path).id, action);
    return fixture === undefined ? (this.samples.get(action) ?? {}) : fixture;
  }

  answer(path: string, agent: AgentStep): Json {
    return this.fixture(path, agent.id) ?? (agent.output ? sampleOf(agent.output) : 'Done.');
  }

  signalData(path: string, step: SignalStep): Json {
    return this.fixture(path, step.id, step.signal) ?? {};
  }

  /** Whether an expression of a step reads anything that the simulator made up. */
  readsMadeUp(template: Template | undefined, step: Step): boolean {
    if (!template) return false;
    const { manifest } = this.subject;
    const around = [
      ...(template.uses.includes('item') ? step.loops.slice(-1) : []),
      ...(template.uses.includes('input') && step.child ? [step.child] : []),
    ].map((id) => stepOf(manifest, id));
    return (
      template.uses.some((name) => name === 'args' || name === 'calls') ||
      (template.uses.includes('output') && this.isMadeUp(step)) ||
      template.steps.some(([, id]) =>
        stepsWithin(manifest, stepOf(manifest, id)).some((each) => this.isMadeUp(each)),
      ) ||
      around.some((block) =>
        this.readsMadeUp(block.kind === 'loop' ? block.items : 'with' in block ? block.with : undefined, block),
      )
    );
  }

  private fixture(...names: string[]): Json | undefined {
    return names.map((name) => own(this.fixtures, name)).find((value) => value !== undefined);
  }

  private isMadeUp(step: Step): boolean {
    if (step.kind === 'signal') return this.fixture(step.id, step.signal) === undefined;
    if (step.kind === 'agent') return this.fixture(step.id) === undefined;
    if (step.kind !== 'action') return false;
    return !this.isReal(step.call.action) && this.fixture(step.id, step.call.action) === undefined;
  }

  private decides(template: Template | undefined, step: Step): boolean {
    const isDecided = this.readsMadeUp(template, step);
    if (isDecided) this.decided.add(step.id);
    return isDecided;
  }

  /** False for an output that `missing` marked; otherwise as written, or true where it would read a made-up value. */
  private outputCondition(template: Template, step: Step): Template {
    const isDecided = this.decides(template, step);
    return rewritten(template, (source) => `$output.${MISS} ? false : (${isDecided ? 'true' : source})`);
  }

  private switched(name: string): Template {
    this.optional.push(name);
    return { value: `{% $not(${JSON.stringify(name)} in $vars.${FALSE_CONDITIONS}) %}`, uses: ['vars'], steps: [] };
  }

  private negated(name: string): Template {
    return rewritten(this.switched(name), (source) => `$not(${source})`);
  }

  private steered(given: Step): Step {
    let step = given;
    // Unless a scenario says otherwise, a run goes the way that does the most.
    if (this.decides(step.when, step))
      step = {
        ...step,
        when: step.kind === 'fail' ? this.negated(`unless:${step.id}`) : this.switched(`when:${step.id}`),
      };
    if (step.kind === 'agent' && this.decides(step.check, step))
      return { ...step, check: this.switched(`check:${step.id}`) };
    if (step.kind === 'child' && this.readsMadeUp(step.with, step)) return { ...step, input: undefined };
    if (step.kind === 'loop' && this.decides(step.items, step)) {
      const standIns = JSON.stringify(Array.from({ length: Math.min(STAND_IN_ITEMS, step.maxItems) }, () => ({})));
      const orStandIns = (source: string): string => `($found := (${source}); $boolean($found) ? $found : ${standIns})`;
      return { ...step, items: rewritten(step.items, orStandIns) };
    }
    if (step.kind === 'signal' && this.decides(step.check, step))
      return { ...step, check: this.switched(`check:${step.id}`) };
    if (step.kind === 'wait' && this.decides(step.until, step))
      return { ...step, until: { value: STAND_IN_WAIT, uses: [], steps: [] } };
    if (step.kind !== 'action') return step;
    const { check, until, call, approval, effect, find, outputSchema } = step;
    const lenient = <Each extends Call>(each: Each): Each =>
      each.inputSchema && (step.tool || this.readsMadeUp(each.with ?? call.with ?? INHERITED, step))
        ? { ...each, inputSchema: undefined }
        : each;
    const isGateDecided = approval && this.decides(approval.when, step);
    return {
      ...step,
      call: lenient(call),
      find: find && lenient(find),
      effect: withUndos(effect, lenient),
      outputSchema:
        outputSchema && (this.isMadeUp(step) ? { not: { type: 'object', required: [MISS] } } : outputSchema),
      approval: isGateDecided ? { ...approval, when: this.switched(`approval:${step.id}`) } : approval,
      check: check && this.outputCondition(check, step),
      until: until && {
        ...until,
        condition: this.outputCondition(until.condition, step),
        maxPolls: this.isReal(call.action) ? until.maxPolls : Math.min(until.maxPolls, STUB_POLLS),
      },
    };
  }
}
