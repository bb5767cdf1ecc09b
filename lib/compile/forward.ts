import type { Json } from '../contract/data/json';
import { HANDED_OVER, Steering } from '../contract/errors';
import {
  canEscalate,
  changesHands,
  handlesFailure,
  isOutsideAgent,
  stepOf,
  stepsWithin,
  toolsOf,
} from '../contract/manifest/lookup';
import type {
  ActionStep,
  AgentStep,
  GroupStep,
  LoopStep,
  Manifest,
  SignalStep,
  Step,
  WaitStep,
} from '../contract/manifest/manifest';
import type { FailureRoute } from '../contract/routes';
import {
  type Catcher,
  type ChoiceRule,
  catchAll,
  ERROR_OUTPUT,
  expression,
  type Flow,
  field,
  INPUT,
  quietState,
  routeIs,
  type State,
  stateName,
} from './asl';
import { controlTask, findTask, gateTask, longestQuietMs, settlingTask, stepTask, turnTask } from './tasks';
import { casesOf, looksOf, undoMap } from './undo-map';

/** The next state's name; null ends a branch or a loop item. */
type Next = string | null;

const CURSOR = { run: field('run'), items: field('items'), known: field('known') };

export function caughtAt(step: string | null): Json {
  return { at: CURSOR, step, error: ERROR_OUTPUT };
}

/** Keeps the failure that was being handled, whatever goes wrong while handling it. */
const STILL_CAUGHT = { at: field('at'), step: field('step'), error: field('error') };

/** A Fail state can only pass on text, so the innermost one writes down which step and which item failed. */
const BLOCK_CAUSE = expression(
  `$states.input.error.Error = '${Steering.blockFailed}' ? $states.input.error.Cause : $string({` +
    `'step': $states.input.step, 'indices': [$states.input.at.items.index], ` +
    `'error': {'Error': $states.input.error.Error, 'Cause': $states.input.error.Cause ? $substring($states.input.error.Cause, 0, 12000) : ''}})`,
);

/** A Map over the list that the state before it gave, which adds each item to the cursor. */
function overList(ItemProcessor: Flow, MaxConcurrency: number): State {
  return {
    Type: 'Map',
    Items: field('list'),
    ItemSelector: { ...CURSOR, items: expression('$append($states.input.items, [$states.context.Map.Item.Value])') },
    MaxConcurrency,
    ItemProcessor,
  };
}

function needsEntry({ express }: Manifest, step: Step): boolean {
  return (
    // Whoever takes the run over must find a block that has failed, though all its steps may have finished.
    (express === true && (step.kind === 'group' || step.kind === 'parallel') && handlesFailure(step)) ||
    step.kind === 'loop' ||
    step.kind === 'child' ||
    step.kind === 'fail' ||
    (step.kind === 'wait' && step.until !== undefined) ||
    (step.when !== undefined && step.kind !== 'action' && step.kind !== 'signal' && step.kind !== 'agent')
  );
}

/**
 * The forward states of one scope: the machine itself, a branch, or a loop's body. A failure leaves a branch at once.
 * Its siblings' Lambdas run on, and the planner waits for their leases, so the ledger and not the join settles them.
 */
export class ForwardFlow {
  readonly states: Record<string, State> = {};

  constructor(
    private readonly manifest: Manifest,
    /** Where a failure goes that no rule handles. */
    private readonly failed: string,
    private readonly end = '',
  ) {}

  /** Adds steps in sequence, and returns the first one's state. */
  sequence(ids: readonly string[], next: Next): string {
    const steps = ids.map((id) => stepOf(this.manifest, id));
    for (const [index, step] of steps.entries()) {
      const following = steps[index + 1];
      this.add(step, following ? this.entryOf(following) : next);
    }
    return this.entryOf(steps[0] as Step);
  }

  entryOf(step: Step): string {
    return needsEntry(this.manifest, step) ? stateName('Enter', step.id) : this.bodyOf(step);
  }

  private bodyOf(step: Step): string {
    const isInline = (step.kind === 'group' || step.kind === 'child') && !handlesFailure(step);
    if (isInline) return this.entryOf(stepOf(this.manifest, step.steps[0] as string));
    if (step.kind === 'action') return stateName(step.approval ? 'Approve' : 'Do', step.id);
    const verbs = {
      group: 'Try',
      child: 'Try',
      parallel: 'Fork',
      loop: 'Loop',
      wait: 'Wait',
      fail: 'Enter',
      signal: 'Await',
      agent: 'Ask',
    };
    return stateName(verbs[step.kind], step.id);
  }

  /** A block's result is in the ledger. Its last state returns a constant, so that no join can outgrow a payload. */
  private onTo(next: Next, output?: Json): Partial<State> {
    return next === null ? { Output: {}, End: true } : { ...(output !== undefined && { Output: output }), Next: next };
  }

  /** A Choice cannot end a flow by itself. */
  private target(next: Next): string {
    if (next === null) this.states[this.end] = { Type: 'Pass', Output: {}, End: true };
    return next ?? this.end;
  }

  private catchFor(step: Step): Catcher[] {
    return catchAll(handlesFailure(step) ? stateName('Handle', step.id) : this.failed, caughtAt(step.id));
  }

  private add(step: Step, next: Next): void {
    const body = this.bodyOf(step);
    const Catch = this.catchFor(step);
    const at = { step: step.id, at: INPUT };
    if (needsEntry(this.manifest, step) && step.kind !== 'fail') {
      const choice = step.when && step.kind !== 'loop' ? stateName('When', step.id) : undefined;
      this.states[this.entryOf(step)] = { ...controlTask({ op: 'enter', ...at }), Catch, Next: choice ?? body };
      if (choice)
        this.states[choice] = {
          Type: 'Choice',
          Choices: [{ Condition: field('skip'), Next: this.target(next) }],
          Default: body,
        };
    }
    if (step.kind === 'action') this.addAction(step, next);
    else if (step.kind === 'wait')
      this.states[body] = { Type: 'Wait', Seconds: this.secondsOf(step), ...this.onTo(next) };
    else if (step.kind === 'fail')
      this.states[body] = { ...controlTask({ op: 'enter', ...at }), Catch, ...this.onTo(next) };
    else if (step.kind === 'signal') this.addSignal(step, next);
    else if (step.kind === 'loop' && step.slice) this.addSlices(step, next);
    else if (step.kind === 'loop') this.states[body] = { ...this.loop(step), Catch, ...this.onTo(next, CURSOR) };
    else if (step.kind === 'parallel') this.states[body] = { ...this.fork(step), Catch, ...this.onTo(next, INPUT) };
    else if (step.kind === 'agent') this.addAgent(step, next);
    else this.addSequential(step, next);
    if (handlesFailure(step)) this.addHandling(step, next);
  }

  /** The planner state starts the execution that takes the next slice, as it does whenever a run changes hands. */
  private addSlices(step: LoopStep, next: Next): void {
    const more = stateName('More of', step.id);
    const Output = { ...CURSOR, nextItem: expression('$exists($states.input.nextItem) ? $states.input.nextItem : 0') };
    const handedOver = { at: CURSOR, step: step.id, error: { Error: HANDED_OVER }, nextItem: field('nextItem') };
    this.states[this.bodyOf(step)] = { ...this.loop(step), Catch: this.catchFor(step), Output, Next: more };
    this.states[more] = {
      Type: 'Choice',
      Choices: [{ Condition: expression('$states.input.nextItem > 0'), Next: this.failed, Output: handedOver }],
      Default: this.target(next),
    };
  }

  private addSignal(step: SignalStep, next: Next): void {
    const check = step.check && stateName('Check', step.id);
    const [at, Catch] = [{ step: step.id, at: INPUT }, this.catchFor(step)];
    const gate = gateTask({ op: 'signal', ...at }, step.timeoutMs);
    this.states[this.bodyOf(step)] = { ...gate, Catch, ...this.onTo(check ?? next, INPUT) };
    if (check) this.states[check] = { ...controlTask({ op: 'check', ...at }), Catch, ...this.onTo(next) };
  }

  private addAction(step: ActionStep, next: Next): void {
    const name = stateName('Do', step.id);
    const at = { step: step.id, at: INPUT };
    const Catch = this.catchFor(step);
    if (step.approval || step.tool?.isPlanned)
      this.states[stateName('Approve', step.id)] = {
        ...gateTask({ op: 'approve', ...at }, step.approval?.timeoutMs ?? this.manifest.escalation.timeoutMs),
        Catch,
        Output: INPUT,
        Next: name,
      };
    const task = stepTask(this.manifest, step, { op: 'do', ...at });
    if (!step.find) {
      this.states[name] = { ...task, Catch, ...this.onTo(next) };
      return;
    }
    // The step's own state reads the answer: it goes on, tries again or fails.
    const find = stateName('Find', step.id);
    const toFind = { ErrorEquals: [Steering.find], Next: find, Output: INPUT };
    this.states[name] = { ...task, Catch: [toFind, ...Catch], ...this.onTo(next) };
    this.states[find] = {
      ...findTask(this.manifest, step.find, longestQuietMs(this.manifest, step), { op: 'find', ...at }),
      Catch: Catch.map((each) => ({ ...each, Output: { at: CURSOR, step: step.id, error: { Error: Steering.find } } })),
      Output: INPUT,
      Next: name,
    };
  }

  /** The agent's function says from the ledger what comes next: calls, another turn, or the step after it. */
  private addAgent(step: AgentStep, next: Next): void {
    const ask = this.bodyOf(step);
    const [choice, call] = [stateName('Next for', step.id), stateName('Call tools of', step.id)];
    const Catch = this.catchFor(step);
    const listen = stateName('Listen for', step.id);
    this.states[ask] = { ...turnTask(this.manifest, step, CURSOR), Catch, Next: choice };
    this.states[choice] = {
      Type: 'Choice',
      Choices: [
        { Condition: routeIs('call'), Next: call },
        ...(isOutsideAgent(step) ? [{ Condition: routeIs('listen'), Next: listen }] : []),
        { Condition: routeIs('done'), Next: this.target(next), Output: CURSOR },
      ],
      Default: ask,
    };
    this.states[call] = { ...overList(this.tools(step), 1), Catch, Output: CURSOR, Next: ask };
    if (step.idleMs === undefined) return;
    const gate = gateTask({ op: 'listen', step: step.id, at: CURSOR, turn: field('turn') }, step.idleMs);
    this.states[listen] = { ...gate, Catch, Output: CURSOR, Next: ask };
  }

  /** One call, led to the states of its tool. */
  private tools(agent: AgentStep): Flow {
    const failed = stateName('Fail', `call of ${agent.id}`);
    const flow = new ForwardFlow(this.manifest, failed, stateName('End', `call of ${agent.id}`));
    const Choices = toolsOf(this.manifest, agent).flatMap((tool): ChoiceRule[] => {
      const isTool = `$states.input.items[-1].value.step = ${tool.position}`;
      const usual = { Condition: expression(isTool), Next: flow.sequence([tool.id], null) };
      const Condition = expression(`${isTool} and $states.input.items[-1].value.isGated`);
      return tool.tool?.isPlanned && !tool.approval
        ? [{ Condition, Next: stateName('Approve', tool.id) }, usual]
        : [usual];
    });
    const StartAt = stateName('Which tool of', agent.id);
    flow.states[StartAt] = { Type: 'Choice', Choices };
    flow.states[failed] = { Type: 'Fail', Error: Steering.blockFailed, Cause: BLOCK_CAUSE };
    return { StartAt, States: flow.states };
  }

  /** A group or a child saga. With rules of its own it is a Parallel of one branch, whose Catch sees any failure within. */
  private addSequential(step: Extract<Step, { steps: unknown }>, next: Next): void {
    const leave = step.kind === 'child' ? stateName('Leave', step.id) : undefined;
    if (!handlesFailure(step)) this.sequence(step.steps, leave ?? next);
    else {
      const Branches = [this.inner(step.id, step.steps)];
      this.states[this.bodyOf(step)] = {
        Type: 'Parallel',
        Branches,
        Catch: this.catchFor(step),
        ...this.onTo(leave ?? next, INPUT),
      };
    }
    if (leave)
      this.states[leave] = {
        ...controlTask({ op: 'leave', step: step.id, at: INPUT }),
        Catch: this.catchFor(step),
        ...this.onTo(next),
      };
  }

  private inner(name: string, ids: readonly string[]): Flow {
    const failed = stateName('Fail', name);
    const flow = new ForwardFlow(this.manifest, failed, stateName('End', name));
    const StartAt = flow.sequence(ids, null);
    const canFail = Object.values(flow.states).some((state) => state.Catch);
    if (canFail) flow.states[failed] = { Type: 'Fail', Error: Steering.blockFailed, Cause: BLOCK_CAUSE };
    return { StartAt, States: flow.states };
  }

  private fork(step: GroupStep): State {
    return { Type: 'Parallel', Branches: step.steps.map((id) => this.inner(`branch ${id}`, [id])) };
  }

  private loop(step: LoopStep): State {
    return overList(this.inner(`item of ${step.id}`, step.steps), step.concurrency);
  }

  /** A wait ends with the deadline, which the next state then enforces. */
  private secondsOf({ waitMs, until, pastPivot }: WaitStep): number | string {
    if (until) return field('seconds');
    const seconds = Math.ceil(waitMs / 1000);
    if (this.manifest.deadlineMs === undefined || pastPivot) return seconds;
    const left = '$ceil(($states.input.run.deadlineAtMs - $toMillis($states.context.State.EnteredTime)) / 1000)';
    const cut = `$max([0, $min([${seconds}, ${left}])])`;
    // A run that is taken over may be from before the saga had a deadline.
    return expression(
      changesHands(this.manifest) ? `$states.input.run.deadlineAtMs = null ? ${seconds} : ${cut}` : cut,
    );
  }

  private addHandling(step: Step, next: Next): void {
    const [handle, choice, ask, clear] = ['Handle', 'After', 'Escalate', 'Clear'].map((verb) =>
      stateName(verb, step.id),
    ) as [string, string, string, string];
    const Catch = catchAll(this.failed, STILL_CAUGHT);
    const again = { ...STILL_CAUGHT, take: field('take') };
    const goOn = (route: FailureRoute, Next: string): ChoiceRule => ({
      Condition: routeIs(route),
      Next,
      Output: field('at'),
    });
    const Choices = [goOn('skip', this.target(next))];
    this.states[handle] = {
      ...settlingTask(this.manifest, { op: 'handle', caught: INPUT, canWait: true }),
      Catch,
      Next: choice,
    };
    this.states[choice] = { Type: 'Choice', Choices, Default: this.failed };
    if (canEscalate(step)) {
      Choices.push({ Condition: routeIs('ask'), Next: ask }, goOn('retry', this.entryOf(step)));
      this.states[ask] = {
        ...gateTask({ op: 'escalate', caught: again }, this.manifest.escalation.timeoutMs),
        Catch,
        Output: again,
        Next: handle,
      };
    }
    const looks = looksOf(this.manifest, stepsWithin(this.manifest, step));
    if (looks.length > 0) {
      const find = stateName('Find within', step.id);
      const Output = { ...again, hasLooked: true };
      Choices.push({ Condition: routeIs('find'), Next: find });
      const map = undoMap(this.manifest, find, 'tasks', { undos: [], looks }, 1);
      this.states[find] = { ...map, Catch: catchAll(handle, Output), Output, Next: handle };
    }
    const undoable = stepsWithin(this.manifest, step).filter(
      (inner) => inner.kind === 'action' && inner.effect.kind !== 'irreversible',
    );
    const cases = casesOf(this.manifest, undoable, ` to clear ${step.id}`);
    if (cases.undos.length > 0) {
      const quiet = stateName('Quiet of', step.id);
      Choices.push({ Condition: routeIs('undo'), Next: clear }, { Condition: routeIs('quiet'), Next: quiet });
      this.states[quiet] = quietState(choice);
      this.states[clear] = { ...undoMap(this.manifest, clear, 'tasks', cases, 1), Catch, Output: again, Next: handle };
    }
    for (const [index, { fallback }] of step.onError.entries()) {
      if (fallback) Choices.push(goOn(`fallback-${index}`, this.sequence([fallback], next)));
    }
  }
}
