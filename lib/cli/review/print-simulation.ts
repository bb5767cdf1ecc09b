import { formatDuration } from '../../contract/data/durations';
import type { Covered } from '../../simulate/coverage';
import type { Share } from '../../simulate/explore';
import type { Simulation } from '../../simulate/simulate';
import type { TimelineEntry } from '../../simulate/timeline';
import type { Violation } from '../../simulate/violations';
import { countOf, firstFew, formatCount } from '../../view/wording';
import { type Output, plainText, table } from '../output';

type Colors = Output['colors'];
type Replayable = Violation & { readonly replay: string };
type Printed = Omit<Simulation, 'results' | 'violations'> & { readonly violations: readonly Replayable[] };

const SHOWN_TIMELINES = 3;
const SHOWN_MISSES = 4;
/** A long loop's timeline is shown by its ends, and around its faults. */
const NEAR = 15;
const LIMITS = {
  budget: 'the budget',
  time: 'the time limit',
  violation: 'the first violation',
  replay: 'the replay',
};

function shareText({ run, total }: Share): string {
  if (run === total) return `all ${formatCount(total)}`;
  const percent = Math.floor((run / total) * 100);
  return `${formatCount(run)} of ${formatCount(total)} (${percent === 0 && run > 0 ? '<1' : percent}%)`;
}

function coverageText({ covered, total, missed }: Covered): string {
  return missed.length === 0 ? `all ${total}` : `${covered} of ${total}; not ${firstFew(missed, SHOWN_MISSES)}`;
}

function timelineText(timeline: readonly TimelineEntry[], colors: Colors, isWhole: boolean): string {
  const marks = [0, timeline.length - 1, ...timeline.flatMap(({ source }, index) => (source === 'fault' ? index : []))];
  const isShown = (index: number): boolean => isWhole || marks.some((mark) => Math.abs(mark - index) <= NEAR);
  const rows = timeline.flatMap(({ atMs, source, text }, index) => {
    if (!isShown(index)) return isShown(index - 1) ? [['', '', '...']] : [];
    const time = index > 0 && timeline[index - 1]?.atMs === atMs ? '' : `+${atMs === 0 ? '0s' : formatDuration(atMs)}`;
    return [[time, source, source === 'fault' ? colors.yellow(plainText(text)) : plainText(text)]];
  });
  return table(rows, '    ');
}

function violationText(violation: Replayable, colors: Colors, hasTimeline: boolean): string {
  const { invariant, message, count, scenario, timeline, replay } = violation;
  return [
    `${colors.red(invariant)}: ${plainText(message)}`,
    `  Seen in ${countOf(count, 'scenario')}. The shortest: ${plainText(scenario)}`,
    ...(hasTimeline ? [timelineText(timeline, colors, false)] : []),
    `  Replay: ${replay}`,
  ].join('\n');
}

function summaryText({ sampling, coverage, outcomes, undos, real }: Printed): string {
  const { singles, pairs, reordered, limitedBy, seed } = sampling;
  const endings = Object.entries(outcomes).map(([outcome, count]) => `${formatCount(count)} ${outcome}`);
  const rows = [
    ['single faults', shareText(singles)],
    ['pairs', shareText(pairs)],
    ...(reordered.orders > 0 ? [[`in ${countOf(reordered.orders, 'other order')}`, shareText(reordered)]] : []),
    ['endings', endings.join(', ')],
    [
      real ? 'real effects' : 'undos',
      `${countOf((real ?? undos).observed, 'step')} observed, ${(real ?? undos).assumed} assumed`,
    ],
    ['states', plainText(coverageText(coverage.states))],
    ['Catch edges', plainText(coverageText(coverage.catches))],
  ];
  const sample =
    limitedBy && `  A sample with seed ${seed}, ended by ${LIMITS[limitedBy]}. --budget all runs every scenario.`;
  return [table(rows, '  '), ...(sample ? [sample] : [])].join('\n');
}

function verdictText({ violations, real, undos }: Printed, colors: Colors): string {
  if (violations.length > 0) return colors.red(countOf(violations.length, 'violation'));
  const { observed, assumed } = real ?? undos;
  const keys = real?.assumedKeys.length ?? 0;
  if (assumed === 0 && keys === 0) return colors.green('no violation');
  if (assumed === 0)
    return colors.yellow(`no violation seen, with ${countOf(keys, 'step')} only assumed to honour keys`);
  return colors.yellow(`no violation seen, with ${countOf(observed, 'step')} observed and ${assumed} only assumed`);
}

export function formatSimulation(simulation: Printed, colors: Colors): string {
  const { saga, scenarios, violations, warnings, timeline } = simulation;
  const headline = `${colors.bold(saga)}: ${countOf(scenarios, 'scenario')}, ${verdictText(simulation, colors)}`;
  if (timeline) {
    const found = violations.map(({ invariant, message }) => `${colors.red(invariant)}: ${plainText(message)}`);
    return [timelineText(timeline, colors, true), [...found, headline].join('\n')].join('\n\n');
  }
  return [
    ...violations.map((violation, index) => violationText(violation, colors, index < SHOWN_TIMELINES)),
    [headline, summaryText(simulation), ...warnings.map((text) => `${colors.yellow('note')} ${plainText(text)}`)].join(
      '\n',
    ),
  ].join('\n\n');
}
