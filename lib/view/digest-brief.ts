import type { Digest, DigestLine } from '../ledger/lists/work';
import { type Brief, formatTime, type Section } from './brief';
import { causeFlags } from './commands';
import { causeWords, countOfRuns } from './wording';

const SHOWN_LINES = 10;

/** What had happened when each notice was due. A digest does not say what is still so. */
const HAPPENED: Partial<Record<DigestLine['kind'], string>> = {
  'needs-attention': 'closed as needs-attention',
  gate: 'stopped for a decision',
  reminder: 'still waited for a decision',
  'step-failed': 'had a step fail',
  planner: 'got no valid plan from the model',
  rto: 'took longer than the rto to roll back',
  leftover: 'left an effect behind',
  stuck: 'got stuck rolling back',
};

const MENDED_BY: Partial<Record<DigestLine['kind'], string>> = {
  'needs-attention': 'resume',
  gate: 'retry',
  reminder: 'retry',
};

export function digestLineWords({ runs, kind, cause }: DigestLine): string {
  return `${countOfRuns(runs)} ${HAPPENED[kind] ?? 'had a notice'}${cause ? `: ${causeWords(cause)}` : ''}`;
}

function sectionOf(line: DigestLine, where: string): Section {
  const { kind, cause, examples, firstMs, lastMs } = line;
  const verb = MENDED_BY[kind];
  const isOpen = !verb && kind !== 'leftover';
  const flags = cause && `${where} ${causeFlags(cause)}`;
  return {
    heading: digestLineWords(line),
    rows: [
      ['First', formatTime(firstMs)],
      ['Last', formatTime(lastMs)],
      ['Such as', examples.join(', ')],
      ...(flags ? [[isOpen ? 'List those that have closed' : 'List them', `saga runs ${flags}`] as const] : []),
      ...(isOpen
        ? ['running', 'waiting'].map(
            (outcome) => [`List all that are ${outcome}`, `saga runs ${where} --outcome ${outcome}`] as const,
          )
        : []),
      ...(flags && verb ? [['Once it is mended', `saga ${verb} --all ${flags}`] as const] : []),
    ],
  };
}

/** `where` holds the flags that name the saga. */
export function digestBrief(saga: string, { runs, lines }: Digest, where: string): Brief {
  const rest = lines.slice(SHOWN_LINES).map(digestLineWords);
  return {
    topic: 'Digest',
    title: `${saga}: notices about ${countOfRuns(runs)}`,
    about: [['Saga', saga]],
    sections: [
      ...lines.slice(0, SHOWN_LINES).map((line) => sectionOf(line, where)),
      ...(rest.length > 0 ? [{ heading: 'Other causes', items: rest }] : []),
    ],
  };
}
