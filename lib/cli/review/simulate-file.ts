import { type Progress, simulate } from '../../simulate/simulate';
import { formatCount } from '../../view/wording';
import { compileAndWarn } from '../check-files';
import { jsonArgument, varArguments } from '../inputs';
import { readScript } from '../model/model-source';
import { Exit, type Output, printedWord } from '../output';
import { formatSimulation } from './print-simulation';

export interface SimulateFlags {
  readonly input?: string;
  readonly var?: string[];
  readonly fixtures?: string;
  readonly script?: string;
  readonly realHandlers?: boolean;
  readonly budget?: number | 'all';
  readonly seed?: number;
  readonly orders?: number;
  readonly bail?: boolean;
  readonly replay?: string;
}

const REDRAW_MS = 100;
/** In a log each report is a line, so there are fewer. */
const LOG_EVERY_MS = 5000;

function progressOn({ stderr }: Output): { show(progress: Progress): void; clear(): void } {
  const isTerminal = 'isTTY' in stderr && stderr.isTTY === true && process.env.TERM !== 'dumb';
  let shownAtMs = Date.now();
  return {
    show({ scenarios, budget, violations }) {
      if (Date.now() - shownAtMs < (isTerminal ? REDRAW_MS : LOG_EVERY_MS)) return;
      shownAtMs = Date.now();
      const of = Number.isFinite(budget) ? ` of at most ${formatCount(budget)}` : '';
      const line = `Simulating: ${formatCount(scenarios)}${of} scenarios, ${violations} violations`;
      stderr.write(isTerminal ? `\r\x1b[K${line}` : `${line}\n`);
    },
    clear: () => void (isTerminal && stderr.write('\r\x1b[K')),
  };
}

export async function simulateFile(file: string, flags: SimulateFlags, output: Output): Promise<void> {
  const saga = compileAndWarn(file, output);
  const input = await jsonArgument('--input', flags.input ?? '{}');
  const progress = progressOn(output);
  const { results: _results, ...simulation } = await simulate(file, {
    input,
    vars: await varArguments(saga.manifest, flags.var),
    fixtures: flags.fixtures,
    script: flags.script === undefined ? undefined : readScript(flags.script),
    realHandlers: flags.realHandlers,
    budget: flags.budget,
    seed: flags.seed,
    orders: flags.orders,
    bail: flags.bail,
    replay: flags.replay,
    onScenario: (_result, state) => progress.show(state),
  }).finally(progress.clear);

  const words = [
    file,
    ...(flags.input === undefined ? [] : ['--input', flags.input === '@-' ? JSON.stringify(input) : flags.input]),
    ...(flags.var ?? []).flatMap((each) => ['--var', each]),
    ...(flags.fixtures === undefined ? [] : ['--fixtures', flags.fixtures]),
    ...(flags.script === undefined ? [] : ['--script', flags.script]),
    ...(flags.realHandlers ? ['--real-handlers'] : []),
  ].map((word) => (/^--[a-z-]+$/.test(word) ? word : printedWord(word)));
  const violations = simulation.violations.map((violation) => ({
    ...violation,
    replay: `saga simulate ${words.join(' ')} --replay ${printedWord(violation.scenario)}`,
  }));
  const document = { ...simulation, violations };
  output.result(
    document,
    () => formatSimulation(document, output.colors),
    violations.length > 0 ? Exit.notPassed : Exit.ok,
  );
}
