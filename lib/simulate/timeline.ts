import type { Fact } from '../ledger/facts';
import { maskerFor } from '../ledger/masker';
import { FAULT_KINDS, formatFault } from './faults/scenario';
import type { Observed } from './invariants/observed';
import { START_MS } from './stage';
import type { Traced } from './trace';

export interface TimelineEntry {
  /** Since the start, on the virtual clock. */
  readonly atMs: number;
  readonly source: 'fault' | 'call' | 'world' | 'ledger' | 'person' | 'model';
  readonly text: string;
}

function factText(fact: Fact): string | undefined {
  switch (fact.type) {
    case 'opening':
      return 'the run opens';
    case 'end':
      return fact.outcome === 'done'
        ? undefined
        : `${fact.phase === 'do' ? '' : `the ${fact.phase === 'find' ? 'find' : 'undo'} of `}${fact.path}: ${fact.outcome}`;
    case 'verdict':
      return `verdict: ${fact.direction}${fact.failure ? `, after ${fact.failure.error}` : ''}`;
    case 'plan':
      return `${fact.source} plan: ${fact.halted ?? (fact.entries.map(({ path }) => path).join(', ') || 'nothing to undo')}`;
    case 'gate':
      return `${fact.path} waits (${fact.kind})`;
    case 'decision':
      return `${fact.path}: ${fact.choice}`;
    case 'skipped':
      return `${fact.path} is skipped`;
    case 'undo-failure':
      return `the undo of ${fact.path} cannot run`;
    case 'closing':
      return [`closed as ${fact.outcome}`, ...fact.leftovers.map(({ path }) => `${path} is left over`)].join('; ');
    default:
      return undefined;
  }
}

function describe({ effects }: Observed, event: Traced): [TimelineEntry['source'], string | undefined] {
  switch (event.is) {
    case 'fault':
      return ['fault', `${formatFault(event.fault)}: ${FAULT_KINDS[event.fault.kind]}`];
    case 'call': {
      const { action, context } = event.request;
      const whose = context.undoing ? `${event.path} (${context.undoing.status})` : event.path;
      const result = event.saw ?? event.error;
      return ['call', `${action.name} for ${whose}${result ? ` -> ${result}` : ''}`];
    }
    case 'change': {
      const landed = effects.find(({ landedAt }) => landedAt === event.index);
      const removed = effects.find(({ removedAt }) => removedAt === event.index);
      return ['world', landed ? `${landed.path} takes effect` : removed && `${removed.path} is gone`];
    }
    case 'landing':
      return ['world', `a late request for ${event.phase === 'do' ? '' : 'the undo of '}${event.path} arrives`];
    case 'fact':
      return ['ledger', factText(event.fact)];
    case 'notice':
      return ['person', `is told: ${event.notice.subject}`];
    case 'person':
      return ['person', `${event.path}: ${event.did}`];
    case 'cancel':
      return ['person', `cancel is ${event.isAccepted ? 'accepted' : 'refused'}`];
    case 'model':
      return ['model', `${event.isValid ? 'answers' : 'gives no valid answer'} for ${event.occasion.path}`];
  }
}

/** Hides the values of a run's sensitive fields, which a handler's error may quote. */
export function hiderFor({ manifest, state }: Observed): (text: string) => string {
  return state ? maskerFor(manifest.sensitive, state) : (text) => text;
}

export function timelineOf(observed: Observed): TimelineEntry[] {
  const hide = hiderFor(observed);
  return observed.events.flatMap((event) => {
    const [source, text] = describe(observed, event);
    return text === undefined ? [] : [{ atMs: event.atMs - START_MS, source, text: hide(text) }];
  });
}
