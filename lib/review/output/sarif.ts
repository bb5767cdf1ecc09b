import { isAbsolute, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isSettled, type JudgedFinding } from '../gate';
import type { Review } from '../review';
import { standingOf } from './document';

const LEVELS = { CRITICAL: 'error', HIGH: 'error', MEDIUM: 'warning', LOW: 'note' } as const;
const SIGN_OFF_RULE = 'sign-off';

/** Relative to the working directory, which code scanning takes for the repository's root. */
function uriOf(file: string): string {
  const path = relative(process.cwd(), resolve(file));
  return path.startsWith(`..${sep}`) || isAbsolute(path)
    ? pathToFileURL(file).href
    : path.split(sep).map(encodeURIComponent).join('/');
}

function located(file: string, startLine: number, startColumn: number): object[] {
  return [{ physicalLocation: { artifactLocation: { uri: uriOf(file) }, region: { startLine, startColumn } } }];
}

/** In a SARIF message, brackets make a link and braces a placeholder. */
function sarifMessage(text: string): object {
  return { text: text.replace(/[[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function resultOf(review: Review, finding: JudgedFinding): object {
  const { id, rule, priority, severity, source, status, steps, location, blocks, description, recommendation } =
    finding;
  const suppression = {
    kind: status === 'silenced' ? 'inSource' : 'external',
    status: 'accepted',
    justification: standingOf(finding),
  };
  return {
    ruleId: rule,
    // Some viewers ignore suppressions, and must not show a settled finding as an error.
    level: isSettled(status) ? 'note' : LEVELS[priority],
    message: sarifMessage([description, recommendation, standingOf(finding)].filter(Boolean).join(' ')),
    locations: located(location.file, location.line, Math.max(1, location.column)),
    partialFingerprints: { 'sagaFinding/v1': `${review.saga}/${id}` },
    suppressions: isSettled(status) ? [suppression] : [],
    properties: { finding: id, saga: review.saga, source, priority, severity, status, steps, blocks },
  };
}

function lacksSignOff({ signOff }: Review): boolean {
  return signOff.status !== 'signed' && signOff.status !== 'not-needed';
}

/** SARIF 2.1.0, with one run for all the files. */
export function toSarif(reviews: readonly Review[]): object {
  const unsigned = reviews.filter(lacksSignOff);
  const ids = new Set([
    ...reviews.flatMap(({ findings }) => findings.map(({ rule }) => rule)),
    ...unsigned.map(() => SIGN_OFF_RULE),
  ]);
  const rules = [...ids].sort().map((id) => ({
    id,
    shortDescription: { text: id.replaceAll('-', ' ') },
    help: { text: 'See docs/rules.md and docs/review.md in the cdk-saga package.' },
  }));
  const results = [
    ...reviews.flatMap((review) => review.findings.map((finding) => resultOf(review, finding))),
    ...unsigned.map(({ file, saga, blockers }) => ({
      ruleId: SIGN_OFF_RULE,
      level: 'error',
      message: sarifMessage(blockers.at(-1) ?? ''),
      locations: located(file, 1, 1),
      partialFingerprints: { 'sagaFinding/v1': `${saga}/${SIGN_OFF_RULE}` },
      suppressions: [],
    })),
  ];
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'cdk-saga', rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}
