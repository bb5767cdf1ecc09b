import { formatDuration } from '../../contract/data/durations';
import { type Effectful, effectfulsOf, isIdempotent } from '../../spec/calls';
import { DEFAULT_GATE_MS, DEFAULT_POLL_MS } from '../../spec/defaults';
import { durationMs } from '../../spec/duration';
import type { Path } from '../../spec/text/source';
import type { SagaFile, SpecStep } from '../../spec/tree';
import type { Rule } from '../rule';
import { followsPivot, isGated } from '../step-traits';
import { limitsOf } from '../worst-case';

interface Span {
  readonly step: SpecStep;
  readonly path: Path;
  readonly what: string;
  readonly ms: number;
}

function callSpans(file: SagaFile, { spec, path, step }: Effectful): Span[] {
  const span = (key: Path, what: string, ms: number): Span => ({ step, path: [...path, ...key], what, ms });
  const { worstMs, timeoutMs } = limitsOf(file, spec);
  const gate = spec.approval ? ['approval', 'timeout'] : ['irreversible'];
  return [
    span(gate, 'gate can stay open for', isGated(spec) ? durationMs(spec.approval?.timeout, DEFAULT_GATE_MS) : 0),
    span([spec.retry ? 'retry' : 'do'], 'attempts can take', isIdempotent(file, spec) ? worstMs : timeoutMs),
    span(['maxPolls'], 'polls can take', ((spec.maxPolls ?? 1) - 1) * durationMs(spec.every, DEFAULT_POLL_MS)),
    ...(spec.onError ?? []).flatMap(({ retry }, index) =>
      retry
        ? [span(['onError', index, 'retry'], 'attempts under this rule can take', limitsOf(file, spec, retry).worstMs)]
        : [],
    ),
  ];
}

function pauseSpans(step: SpecStep): Span[] {
  const { spec, path, kind } = step;
  switch (kind) {
    case 'wait':
      return [{ step, path: [...path, 'wait'], what: 'pause takes', ms: durationMs(spec.wait, 0) }];
    case 'signal': {
      const at = [...path, spec.timeout ? 'timeout' : 'signal'];
      return [{ step, path: at, what: 'signal is awaited for', ms: durationMs(spec.timeout, DEFAULT_GATE_MS) }];
    }
    case 'action':
    case 'fail':
    case 'agent':
    case 'group':
    case 'parallel':
    case 'loop':
    case 'child':
    case undefined:
      return [];
  }
}

export const outlastsDeadline: Rule = {
  id: 'outlasts-deadline',
  severity: 'warning',
  fix: 'Shorten it, or lengthen "deadline".',
  *find(file, root) {
    const deadlineMs = durationMs(root.spec.deadline);
    if (deadlineMs === undefined) return;
    const spans = [...effectfulsOf(file).flatMap((owner) => callSpans(file, owner)), ...file.steps.flatMap(pauseSpans)];
    for (const { step, path, what, ms } of spans) {
      // The deadline stops counting at the pivot.
      if (ms <= deadlineMs || followsPivot(step, file, root)) continue;
      yield {
        path,
        message: `In "${step.spec.id}", the ${what} ${formatDuration(ms)}, and the deadline rolls the run back after ${formatDuration(deadlineMs)}.`,
      };
    }
  },
};
