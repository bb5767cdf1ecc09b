import { counted } from '../../contract/data/counted';
import { type History, type PastDecision, type PastReview, type Recurrence, reviewHistory } from '../../review';
import { formatTime } from '../../view/brief';
import { type Output, plainText } from '../output';

function reviewLines(past: PastReview, { green, red, dim }: Output['colors']): string[] {
  const { at, saga, version, team, model, decision, findings, blocking, opened, resolved, validationFailures } = past;
  const failures = validationFailures.length > 0 && counted(validationFailures.length, 'validation failure');
  const about = [`version ${version}`, team && `team ${team}`, model ?? 'no model', failures]
    .filter(Boolean)
    .join(', ');
  const verdict = decision === 'passed' ? green(decision) : red(decision);
  return [
    `${formatTime(Date.parse(at))}  ${plainText(saga)}  ${verdict}  ${counted(findings, 'finding')}, ${blocking} blocking  ${dim(plainText(`(${about})`))}`,
    ...past.blockers.map((blocker) => `  ${plainText(blocker)}`),
    ...opened.map(({ priority, id }) => `  ${red('opened  ')} ${priority} ${plainText(id)}`),
    ...resolved.map(({ priority, id }) => `  ${green('resolved')} ${priority} ${plainText(id)}`),
  ];
}

function recurrenceLines({ rule, timesOpened, sagas, isOpen, description }: Recurrence): string[] {
  return [
    `  ${rule}: opened ${timesOpened} times in ${sagas.join(', ')}; ${isOpen ? 'still there' : 'resolved for now'}`,
    `    ${description}`,
  ].map(plainText);
}

function decisionLine({ at, saga, kind, subject, by, reason }: PastDecision): string {
  return plainText(`  ${formatTime(Date.parse(at))}  ${saga}  ${kind}  ${subject}${by ? `, by ${by}` : ''}: ${reason}`);
}

function historyText({ reviews, recurring, decisions }: History, colors: Output['colors']): string {
  if (reviews.length === 0) return 'No such review is logged. Run "saga review FILE", with the same --state.';
  const flagged =
    recurring.length > 0
      ? ['', colors.bold('Blockers that keep coming back'), ...recurring.flatMap(recurrenceLines)]
      : [];
  const decided = decisions.length > 0 ? ['', colors.bold('Decisions'), ...decisions.map(decisionLine)] : [];
  return [...reviews.flatMap((past) => reviewLines(past, colors)), ...decided, ...flagged].join('\n');
}

export function showHistory(
  sagas: readonly string[],
  { state, team }: { state?: string; team?: string },
  output: Output,
): void {
  const history = reviewHistory({ state, sagas, team });
  if (history.unreadableEntries > 0)
    output.note(`Left out ${counted(history.unreadableEntries, 'line')} of the log that could not be read.`);
  for (const problem of history.problems) output.note(problem);
  output.result(history, () => historyText(history, output.colors));
}
