import { MINUTE_MS } from '../contract/data/durations';
import { messageOf } from '../contract/errors';
import { latestRound } from '../ledger/fold';
import { worklist } from '../ledger/lists/worklist';
import { resume, undo } from '../runtime/operate/operations';
import { type RunReport, reportOf } from '../view/report';
import type { Opportunity } from './faults/injector';
import type { Scenario } from './faults/scenario';
import { breachesIn } from './invariants';
import { type Observed, observe } from './invariants/observed';
import { Play } from './play';
import type { Prefixes } from './prefixes';
import { EXECUTION_NAME, type Setup } from './stage';
import { OPERATOR, operate, operationsOn } from './stand-ins/operator';
import type { Breach } from './trace';

export interface Played {
  readonly scenario: Scenario;
  readonly observed: Observed;
  readonly breaches: readonly Breach[];
  /** Where a further fault could go. */
  readonly opportunities: readonly Opportunity[];
}

type Ending = Pick<Observed, 'report' | 'state'>;

const FIRST_SWEEP_MS = MINUTE_MS;
/** Each waits twice as long as the last, so together they outlast the year that an execution can live. */
const MAX_SWEEPS = 21;

let scenariosPlayed = 0;

/** Lets time pass, with the sweeper on its schedule, until nothing is left for it to do. */
async function settle(play: Play): Promise<void> {
  const work = worklist({ ...play.deployment.ports, store: play.store });
  for (; ; play.sweeps++) {
    await play.clock.run();
    const isRunning = play.deployment.executions.some(({ data }) => data.status === 'RUNNING');
    const open = await work.unattended();
    if (!isRunning && open.length === 0) break;
    if (play.sweeps === MAX_SWEEPS) {
      const what = isRunning ? 'an execution is still running' : `the worklist still has a ${open[0]?.kind}`;
      play.trace.breach('G5', `After a year of sweeps, ${what}.`);
      break;
    }
    play.sweepAt(play.clock.now() + FIRST_SWEEP_MS * 2 ** play.sweeps);
  }
  play.sweeps = 0;
}

async function readBack(play: Play): Promise<Ending> {
  const run = await play.run();
  const state = await run?.ledger.read();
  return { state, report: run && (await reportOf(run, state)) };
}

/** What operators may do to a run that has closed. Returns false once nobody does anything more. */
function actOnClosed(play: Play, { state, report }: Ending): boolean {
  const closing = state && latestRound(state).closing;
  if (!closing || !report || play.injector.isSpent) return false;
  const kinds = operationsOn(play, report);
  if (kinds.length > 0 && play.deploys.includes('revert')) kinds.push('revert');
  if (play.setup.canRestart) kinds.push('restart');
  const fault = play.injector.visit(`end:${closing.outcome}`, kinds);
  if (fault === 'restart') play.restart();
  else if (fault === 'revert') play.deploy(fault);
  else if (fault) {
    play.injector.mend();
    play.act((run) => operate(play, run, fault, report.leftovers));
  }
  return fault !== undefined;
}

/** Real handlers keep what a scenario leaves, and the next one should not start from there. */
async function tidy(play: Play, report: RunReport | undefined): Promise<void> {
  if (play.setup.real.size === 0 || play.world.live.length === 0) return;
  play.injector.close();
  play.act((run) => (report?.outcome === 'committed' ? undo : resume)(run, OPERATOR));
  await settle(play);
}

/** With `isExtended`, it also finds where a further fault could go. Without `prefixes`, it plays from the start. */
export async function runScenario(
  setup: Setup,
  scenario: Scenario,
  isExtended = false,
  prefixes?: Prefixes,
): Promise<Played> {
  // Keys follow from the scope, and a real target must not take one scenario's calls for repeats of another's.
  const stack = setup.real.size > 0 ? `simulated-${process.pid}-${Date.now()}-${++scenariosPlayed}` : 'simulated';
  const scope = `${stack}/${setup.subject.manifest.saga}`;
  const checkpoint = prefixes?.turnTo(scenario);
  const play = new Play(setup, scenario, scope, isExtended, prefixes && ((resting) => prefixes.keep(resting)));
  let ending: Ending = {};
  try {
    if (checkpoint) for (const execution of [...play.copyFrom(checkpoint).deployment.executions]) execution.start();
    else play.deployment.start(setup.input, EXECUTION_NAME);
    do {
      ending = {};
      await settle(play);
      for (let next = play.afterwards.shift(); next; next = play.afterwards.shift()) {
        next(play);
        await settle(play);
      }
      ending = await readBack(play);
    } while (actOnClosed(play, ending));
  } catch (error) {
    play.trace.breach('G5', `The scenario broke off: ${messageOf(error)}`);
  }
  const observed = observe(play, scenario, ending);
  if (!scenario.faults.some(({ at }) => /^(model:|write:model)/.test(at)))
    setup.coverage.refusedPlan ??= ending.report?.plan?.modelProblem;
  const found = await breachesIn(observed);
  await tidy(play, ending.report);
  return {
    scenario,
    observed,
    breaches: [...found, ...play.trace.breaches],
    opportunities: play.injector.opportunities,
  };
}
