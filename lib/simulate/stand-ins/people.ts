import { Errors } from '../../contract/errors';
import { stepOf } from '../../contract/manifest/lookup';
import type { SignalStep } from '../../contract/manifest/manifest';
import { actionStepAt, parsePath } from '../../contract/manifest/paths';
import type { Choice, Fact, GateOpened } from '../../ledger/facts';
import type { Run } from '../../runtime/core/run';
import { decide } from '../../runtime/operate/decisions';
import { signal } from '../../runtime/operate/signals';
import { choicesAt } from '../../runtime/protocol/gate-rules';
import type { FaultKind } from '../faults/scenario';
import type { Stage } from '../stage';

import { lookUp, OPERATOR, resolveStep } from './operator';
import { takeTurnFromOutside } from './outside-agent';

const WAITING: readonly FaultKind[] = ['expire', 'cancel', 'stop'];
const AT_GATE: readonly FaultKind[] = [...WAITING, 'refuse'];
const AT_QUORUM: readonly FaultKind[] = [...AT_GATE, 'two-names'];
const ANSWER_WITHIN_MS = 5000;

/** Those who answer gates and send signals. Unless a scenario says otherwise, they say yes at once. */
export class People {
  /** By open gate, what cancels the sweep at its expiry. */
  private readonly expiries = new Map<string, () => void>();

  constructor(private readonly stage: Stage) {}

  notice(fact: Fact): void {
    if (fact.type !== 'gate' && fact.type !== 'decision') return;
    const { clock } = this.stage;
    const name = `${fact.path}/${fact.gate}`;
    if (fact.type === 'decision') {
      this.expiries.get(name)?.();
      this.expiries.delete(name);
      return;
    }
    this.expiries.set(name, this.stage.sweepAt(fact.expiresAtMs));
    clock.at(clock.now() + this.stage.durationMs(ANSWER_WITHIN_MS), () => {
      if (this.expiries.has(name)) this.stage.act((run) => this.answer(run, fact));
    });
  }

  private async answer(run: Run, gate: GateOpened): Promise<void> {
    if (gate.kind === 'escalation') return this.answerEscalation(run, gate);
    const { injector, manifest } = this.stage;
    const { stubs } = this.stage.setup;
    const isSignal = gate.kind === 'signal';
    const fault = injector.visit(`gate:${gate.path}`, isSignal ? WAITING : gate.quorum > 1 ? AT_QUORUM : AT_GATE);
    if (fault === 'stop' || fault === 'cancel') this.stage.interrupt(fault);
    // An answer that comes just too late must change nothing, so only an expiry keeps it back.
    if (fault === 'expire') return;
    if (!isSignal) return this.choose(run, gate, fault === 'refuse' ? 'reject' : 'approve', fault === 'two-names');
    if (gate.turn !== undefined) return takeTurnFromOutside(this.stage, run, gate);
    const data = stubs.signalData(gate.path, stepOf<SignalStep>(manifest, parsePath(gate.path).id));
    await signal(run.ports, run.ref.id, gate.path, data, OPERATOR);
  }

  private async answerEscalation(run: Run, gate: GateOpened): Promise<void> {
    const { injector, manifest } = this.stage;
    const state = await run.ledger.readStep(gate.path);
    const choices = choicesAt(run.manifest, await run.ledger.read(), gate, run.ports.now());
    // A retry is given once, or a failure that no fault put there would never end.
    const mayRetry = choices.includes('retry') && state.retakes.length === 0;
    const usual = choices.includes('rollback') ? 'rollback' : mayRetry ? 'retry' : 'skip';
    const others = (['retry', 'skip'] as const).filter((choice) => choice !== usual && choices.includes(choice));
    const step = actionStepAt(manifest, gate.path);
    const canResolve = step && state.attempts.length > 0 && lookUp(this.stage, gate.path, step);
    const fault = injector.visit(`escalation:${gate.path}`, [
      ...WAITING,
      ...others,
      ...(canResolve ? (['resolve'] as const) : []),
    ]);
    if (fault === 'stop' || fault === 'cancel') this.stage.interrupt(fault);
    if (fault === 'expire') return;
    const choice = fault === 'retry' || fault === 'skip' ? fault : fault === 'resolve' ? 'retry' : usual;
    if (choice === 'retry') injector.mend();
    if (fault === 'resolve' && (await resolveStep(this.stage, run, gate.path))?.as === 'done') return;
    await this.choose(run, gate, choice);
  }

  private async choose(
    run: Run,
    { path, gate, quorum }: GateOpened,
    choice: Choice,
    hasTwoNames = false,
  ): Promise<void> {
    const { trace } = this.stage;
    for (let person = 1; person <= (choice === 'approve' ? quorum : 1); person++) {
      const address = `approver-${person}@example.com`;
      const answer = trace.add({ is: 'person', did: choice, path, gate, isRefused: false as boolean });
      for (const by of hasTwoNames ? [address, `Approver ${person} <${address}>`] : [address]) {
        const result = await decide(run, { path, gate, choice }, { ...OPERATOR, by }).catch((error: Error) => {
          answer.isRefused = error.name === Errors.refused;
          throw error;
        });
        if ('decision' in result) return;
      }
    }
  }
}
