import { maskFact, secretsOfFacts } from '../ledger/fact-masks';
import type { Fact, GateOpened, GateRef } from '../ledger/facts';
import { firstFailure, openGates } from '../ledger/fold';
import type { Notice } from '../ledger/lists/work';
import { withWhole } from '../ledger/outline';
import type { Run } from '../runtime/core/run';
import { readPlanState } from '../runtime/rollback/plan-state';
import type { Brief } from './brief';
import { detailsOf, type RunDetails } from './details';
import { type Evidence, evidenceIn } from './evidence';
import { barToApproving, type GateBrief, gateBrief } from './gate-brief';
import { endingOf, type GateEnding } from './gate-ending';
import { type Seen, see } from './masking';
import { noticeBrief, stepInNotice } from './notice-brief';
import { type Advice, adviceOn, type Offers, offersOf } from './offers';
import { type ActOutlook, outlookOf, type Tried } from './previews';
import { type RunReport, reportOn } from './report';
import { type Announcement, announcementOf, eventsOf, type SagaEvent } from './run-events';
import { inTimeOrder, type Moment, timelineOf } from './timeline';

/** One reading of a run, and all that mail, pages, the widget, the console and the command line get of it. */
export class MaskedRun {
  private constructor(private readonly seen: Seen) {}

  static async read(run: Run): Promise<MaskedRun> {
    return new MaskedRun(see(run, await run.ledger.read()));
  }

  /** All that telling this notice takes, which leaves out the large data of other steps. */
  static async readFor(run: Run, notice: Notice): Promise<Pick<MaskedRun, 'notice' | 'questions' | 'barToApproving'>> {
    const outline = await readPlanState(run);
    const path = stepInNotice(notice, firstFailure(outline));
    return new MaskedRun(
      see(run, await withWhole(run.ledger, outline, (fact) => 'path' in fact && fact.path === path)),
    );
  }

  /** Grows with anything that happens to the run. */
  get factCount(): number {
    return this.seen.state.facts.length;
  }

  report(): RunReport {
    return reportOn(this.seen);
  }

  timeline(): Moment[] {
    return timelineOf(this.seen.manifest, this.seen.state);
  }

  /** The oldest first. */
  facts(): (Fact & { readonly evidence?: Evidence })[] {
    const { manifest, state } = this.seen;
    const secrets = secretsOfFacts(state.facts, manifest.sensitive);
    return inTimeOrder(state.facts).map((fact) => {
      const evidence = evidenceIn(state, fact);
      return { ...maskFact(fact, manifest.sensitive, secrets), ...(evidence && { evidence }) };
    });
  }

  /** All that the run has announced, the oldest first. */
  events(): SagaEvent[] {
    return eventsOf(this.seen);
  }

  announcement(factKey: string): Announcement {
    return announcementOf(this.seen, factKey);
  }

  details(): RunDetails {
    return detailsOf(this.seen);
  }

  offers(): Offers {
    return offersOf(this.seen);
  }

  advice(): Advice[] {
    return adviceOn(this.seen);
  }

  notice(notice: Notice): Brief {
    return noticeBrief(this.seen, notice);
  }

  /** The undecided gates that ask a person: all of them, or the one that is named. */
  questions(only?: { readonly path: string; readonly gate: string }): GateBrief[] {
    return openGates(this.seen.state)
      .filter(({ kind, path, gate }) => kind !== 'signal' && (!only || (path === only.path && gate === only.gate)))
      .map((gate) => gateBrief(this.seen, gate));
  }

  groupAt(gate: GateRef): string | undefined {
    return this.opened(gate).group;
  }

  /** Nothing while the gate can still be answered. */
  ending(gate: GateRef): GateEnding | undefined {
    return endingOf(this.seen, this.opened(gate));
  }

  barToApproving(gate: GateRef, approver: string | undefined): string | undefined {
    return barToApproving(this.opened(gate), approver);
  }

  /** `copy` is this run once the act has been carried out on it. */
  outlookOf(act: Tried, copy: MaskedRun): ActOutlook {
    return outlookOf(this.seen, copy.seen, act);
  }

  /** For a text that was made from the run elsewhere, as a refusal is. */
  masked(text: string): string {
    return this.seen.hide(text);
  }

  private opened({ path, gate }: GateRef): GateOpened {
    const opened = this.seen.state.steps.get(path)?.gates.get(gate)?.opened;
    if (!opened) throw new Error(`The ledger has no gate ${gate} at ${path}.`);
    return opened;
  }
}
