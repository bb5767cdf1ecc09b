import { groupedBy } from '../../contract/data/grouped';
import { analysesIn } from '../../spec/analyse';
import { longForm } from '../../spec/calls';
import type { Design } from '../design';
import type { AnalysisReply } from '../formats';
import { callsAction, hasBranches, type OutlineStep } from '../outline';
import { rolledBackSteps } from './coverage';

type Constraint = AnalysisReply['analysis']['ordering_constraints'][number];

function constraint(
  type: Constraint['constraint_type'],
  steps: readonly string[],
  description: string,
  risk: string,
): Constraint {
  return { constraint_type: type, affected_steps: [...steps], description, violation_risk: risk };
}

function undoOrder(design: Design): Constraint[] {
  const ids = rolledBackSteps(design)
    .filter(({ undos }) => undos.length > 0)
    .map(({ id }) => id)
    .reverse();
  if (ids.length < 2) return [];
  return design.file?.spec.rollback?.order === 'parallel'
    ? [
        constraint(
          'PARALLEL',
          ids,
          'All undos run at once.',
          'An undo that relies on another can fail or act too early.',
        ),
      ]
    : [
        constraint(
          'SEQUENTIAL',
          ids,
          'Undos run in this order, the reverse of their steps.',
          'An effect could be removed while a later one still relies on it.',
        ),
      ];
}

function constraintsOf(step: OutlineStep, inside: readonly string[], idOf: (name: string) => string): Constraint[] {
  const { id, spec, fallbackOf } = step;
  const read = [spec.with, spec.when, spec.forEach, spec.check, longForm(spec.undo ?? {}).with].flatMap((value) =>
    analysesIn(value),
  );
  const sources = [...new Set(read.flatMap(({ steps }) => [...steps].map(idOf)))].filter((source) => source !== id);
  const atOnce = hasBranches(step) || (spec.concurrency ?? 1) > 1;
  const found = [
    sources.length > 0 &&
      constraint(
        'SEQUENTIAL',
        [...sources, id],
        `${id} reads the output of ${sources.join(', ')}.`,
        'It gets null for a step that did not run.',
      ),
    spec.supersedes &&
      constraint(
        'SEQUENTIAL',
        [idOf(spec.supersedes), id],
        `Once ${id} is done, its undo also covers ${spec.supersedes}.`,
        'Running both undos would reverse one effect twice.',
      ),
    step.isPivot &&
      callsAction(step) &&
      constraint(
        'SEQUENTIAL',
        [id],
        `From ${id} on, the run only goes forward.`,
        'Undoing earlier steps would leave its effect without them.',
      ),
    atOnce &&
      constraint(
        'PARALLEL',
        inside,
        `In ${id}, these run side by side. A rollback waits until those in flight have ended or are quiet.`,
        'An effect could land after its undo.',
      ),
    spec.when !== undefined &&
      constraint('CONDITIONAL', [id], `${id} runs only if ${spec.when}.`, 'Later steps must allow for its absence.'),
    fallbackOf &&
      fallbackOf.step.within.length === step.within.length &&
      constraint(
        'CONDITIONAL',
        [fallbackOf.step.id, id],
        `${id} runs in place of ${fallbackOf.step.id}, which is undone first if its outcome is unknown.`,
        'Both effects could be live at once.',
      ),
  ];
  return found.filter((each) => typeof each === 'object');
}

export function orderingConstraints(design: Design): Constraint[] {
  const calls = design.outline
    .filter(callsAction)
    .flatMap(({ id, within }) => within.map(({ block }) => ({ block, id })));
  const byBlock = groupedBy(calls, ({ block }) => block);
  const inside = (block: OutlineStep): string[] => byBlock.get(block)?.map(({ id }) => id) ?? [];
  const ids = new Map<unknown, string>(design.outline.map(({ spec, id }) => [spec, id]));
  const own = design.outline.flatMap((step) =>
    constraintsOf(step, inside(step), (name) => ids.get(step.file.byId.get(name)?.spec) ?? name),
  );
  return [...undoOrder(design), ...own];
}
