import { compileSaga } from '../../compile/compile';
import { type Estimate, estimate, type RunCost } from '../../cost/estimate';
import { type Output, table } from '../output';

function money(dollars: number): string {
  return dollars.toLocaleString('en-US', { style: 'currency', currency: 'USD' });
}

const MODES = { standard: 'Standard', express: 'Express' } as const;

/** The saga's own mode comes first. */
function runsTable(found: Estimate): string {
  const { saga, failed, otherMode } = found;
  const columns = (['committed', 'failed'] as const).flatMap((ending) =>
    [found, otherMode].flatMap(({ mode, [ending]: run }) => (run ? { mode, run } : [])),
  );
  const row = (label: string, cell: (run: RunCost) => string | number): string[] => [
    label,
    ...columns.map(({ run }) => `${cell(run)}`),
  ];
  return table([
    ['', 'Nothing fails', ...(failed ? ['', `"${failed.step}" fails`] : [])],
    [`One run of ${saga}`, ...columns.map(({ mode }) => MODES[mode])],
    row('  Outcome', (run) => run.outcome),
    row('  Transitions', (run) => run.transitions),
    row('  Of those, in Standard', (run) => run.billedTransitions),
    row('  Retries, billed as transitions', (run) => run.retries),
    row('  Lambda requests', (run) => run.lambdaRequests),
    row('  DynamoDB requests', (run) => run.roundTrips),
    row('  Write units', (run) => run.writeUnits),
    row('  Read units', (run) => run.readUnits),
    [''],
    ['A million runs'],
    row('  Step Functions', (run) => money(run.dollars.stepFunctions)),
    row('  Lambda', (run) => money(run.dollars.lambda)),
    row('  DynamoDB', (run) => money(run.dollars.dynamoDb)),
    row('  Total', (run) => money(run.dollars.total)),
    [''],
    ['Not in the total'],
    row('  Their logs', (run) => money(run.besideTotal.logs)),
    row('  Their storage, each month', (run) => money(run.besideTotal.storageEachMonth)),
  ]);
}

function render(found: Estimate): string {
  const { mode, idle, sensitive, prices, assumptions } = found;
  return [
    runsTable(found),
    `  The idle stack, each month: ${money(idle.dollars.total)}, of which the sweeper is ${money(idle.dollars.sweeper)}, and the rest ${idle.alarms} alarms, their metrics and the dashboard`,
    '',
    `This saga runs on ${MODES[mode]}. "express: ${mode !== 'express'}" gives the other columns.`,
    '',
    'Assumed prices (us-east-1, on demand, no free tier):',
    `  Step Functions  $${prices.millionTransitions} a million transitions; Express $${prices.millionExpressRequests} a million runs, $${prices.expressGbSecond} a GB-second`,
    `  Lambda          ${money(prices.millionLambdaRequests)} a million requests, $${prices.lambdaGbSecond} a GB-second on arm64`,
    `  DynamoDB        $${prices.millionWriteUnits} a million write units, $${prices.millionReadUnits} a million read units; ${money(prices.storageGbMonth)} a GB-month, and ${money(prices.backupGbMonth)} for its backup`,
    `  CloudWatch      ${money(prices.logGb)} a GB of logs; a month, ${money(prices.alarmMonth)} an alarm, ${money(prices.metricMonth)} a metric, ${money(prices.dashboardMonth)} a dashboard`,
    '',
    'Counted by running the compiled machine: every condition holds, every gate is approved, payloads are small,',
    `a forEach has ${assumptions.items} items, an agent calls each tool that needs no plan once, and a failing step uses all its attempts.`,
    ...(sensitive.length > 0
      ? [`The input holds the sensitive fields (${sensitive.join(', ')}), and so does each "with" that reads it.`]
      : []),
    `An action is taken to last ${assumptions.actionMs} ms and a DynamoDB request ${assumptions.roundTripMs} ms, in ${assumptions.memoryMb} MB; an entry that AWS logs, to have ${assumptions.logEntryBytes} bytes.`,
    "Not counted: Bedrock, your actions' targets and logs, traces, the metrics of outcomes, starts, notices, sweeps of open runs and the archive.",
  ].join('\n');
}

export async function printCost(
  file: string,
  { items, actionMs }: { items: number; actionMs: number },
  output: Output,
): Promise<void> {
  const found = await estimate(compileSaga(file).manifest, { items, actionMs });
  output.result(found, () => render(found));
}
