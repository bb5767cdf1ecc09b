import { messageOf } from '../contract/errors';
import { type Decision, readDecisions } from './decisions-file';
import { type LogEntry, loggedFile } from './log';

/** What a person decided, or the review at which that was first seen to hold no longer. */
export interface PastDecision {
  readonly at: string;
  readonly file: string;
  readonly saga: string;
  readonly kind: Decision['decision'] | 'signed-off' | 'lapsed' | 'overdue';
  /** A finding's id, or what was signed. */
  readonly subject: string;
  readonly by?: string;
  readonly reason: string;
}

const SIGN_OFF = 'the sign-off';

function lapsesIn({ findings, signOff }: LogEntry): Pick<PastDecision, 'kind' | 'subject' | 'reason'>[] {
  const withStatus = (wanted: string): string[] =>
    findings.filter(({ status }) => status === wanted).map(({ id }) => id);
  return [
    ...[...withStatus('lapsed'), ...(signOff === 'lapsed' ? [SIGN_OFF] : [])].map(
      (subject) => ({ kind: 'lapsed', subject, reason: 'What it was about has changed since.' }) as const,
    ),
    ...withStatus('overdue').map((subject) => ({ kind: 'overdue', subject, reason: 'Its date has passed.' }) as const),
  ];
}

function lapsesOf(entries: readonly LogEntry[]): PastDecision[] {
  const known = new Map<string, string[]>();
  return entries.flatMap((entry) => {
    const { at, file, saga } = entry;
    const before = known.get(file) ?? [];
    const lapses = lapsesIn(entry);
    if (entry.kind !== 'draft')
      known.set(
        file,
        lapses.map(({ kind, subject }) => kind + subject),
      );
    return lapses
      .filter(({ kind, subject }) => !before.includes(kind + subject))
      .map((each) => ({ at, file, saga, ...each }));
  });
}

/** Oldest first. Decisions are kept beside each saga, and not in the log. `unlogged` are files with no review in it. */
export function pastDecisions(
  state: string,
  entries: readonly LogEntry[],
  unlogged: readonly string[],
): { decisions: PastDecision[]; problems: string[] } {
  const sagas = new Map([
    ...unlogged.map((file) => [file, file] as const),
    ...entries.map(({ file, saga }) => [file, saga] as const),
  ]);
  const found = lapsesOf(entries);
  const problems: string[] = [];
  for (const [file, saga] of sagas) {
    try {
      const { decisions, signOffs } = readDecisions(loggedFile(state, file));
      for (const each of decisions) {
        const { at, by, reason, decision: kind, finding } = each;
        found.push({
          at,
          file,
          saga,
          kind,
          by,
          reason,
          subject: 'due' in each ? `${finding}, due ${each.due}` : finding,
        });
      }
      for (const { at, by, reason, version } of signOffs)
        found.push({ at, file, saga, kind: 'signed-off', by, reason, subject: `version ${version}` });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { decisions: found.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)), problems };
}
