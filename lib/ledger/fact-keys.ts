import { digest } from '../contract/data/keys';
import type { FactBody, GateRef } from './facts';
import { padded } from './store';

/** A fact's key follows from its meaning, so two writers who mean the same thing contend and one wins. */
export const FactKeys = {
  opening: 'opening',
  rounds: 'round/',
  step: (path: string): string => `step/${path}/`,
  loopItems: (path: string): string => `step/${path}[`,
  seal: (path: string, take: number): string => `step/${path}/seal/${padded(take)}`,
  boundary: (path: string, type: 'entered' | 'left'): string => `step/${path}/${type}`,
  gate: ({ path, gate }: GateRef): string => `step/${path}/gate/${gate}/`,
  signal: (name: string): string => `signal/${name}`,
  round: (round: number, part: 'round' | 'plan' | 'closing'): string => `round/${padded(round)}/${part}`,
  verdict: (round: number, afterPivot = false): string => `round/${padded(round)}/verdict${afterPivot ? '/2' : ''}`,
  modelCalls: (topic: string): string => `model/${topic}/`,
  notified: (notice: string): string => `notified/${notice}`,
} as const;

export function keyOf(fact: FactBody): string {
  switch (fact.type) {
    case 'opening':
      return FactKeys.opening;
    case 'forgotten':
      return fact.type;
    case 'begin':
    case 'end':
    case 'late': {
      // A late failure must not take the key of a late success that may still come.
      const name = fact.type === 'late' && fact.outcome !== 'done' ? 'late-failure' : fact.type;
      return `${FactKeys.step(fact.path)}${fact.phase}/${padded(fact.attempt)}/${name}`;
    }
    case 'undo-failure':
      return `${FactKeys.step(fact.path)}undo-failure/${padded(fact.round)}`;
    case 'seal':
      return FactKeys.seal(fact.path, fact.take);
    case 'retake':
      return `${FactKeys.step(fact.path)}retake/${padded(fact.take)}`;
    case 'resolution':
      return `${FactKeys.step(fact.path)}resolution/${padded(fact.number)}`;
    case 'skipped':
      return `${FactKeys.step(fact.path)}skipped`;
    case 'entered':
    case 'left':
      return FactKeys.boundary(fact.path, fact.type);
    case 'gate':
    case 'decision':
      return FactKeys.gate(fact) + fact.type;
    case 'vote':
      return `${FactKeys.gate(fact)}vote/${digest(fact.by.toLowerCase())}`;
    case 'signal':
      return FactKeys.signal(fact.name);
    case 'verdict':
      return FactKeys.verdict(fact.round, fact.afterPivot);
    case 'round':
    case 'plan':
    case 'closing':
      return FactKeys.round(fact.round, fact.type);
    case 'undo-plan':
      return `${FactKeys.step(fact.path)}undo-plan`;
    case 'model-request':
      return `${FactKeys.modelCalls(fact.topic)}${padded(fact.number)}/request`;
    case 'model-call':
      return FactKeys.modelCalls(fact.topic) + padded(fact.number);
    case 'notified':
      return FactKeys.notified(fact.notice);
  }
}
