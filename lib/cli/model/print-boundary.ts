import { type BoundaryRow, boundaryOf, type Side } from '../../agent/boundary';
import { compileSaga } from '../../compile/compile';
import { type Output, plainText, table } from '../output';

const WORDS: Record<Side, string> = {
  'read-only': 'read-only',
  'authored-undo': 'authored undo',
  'planned-undo': 'planned undo',
  gated: 'gated',
  waived: 'waived',
  'no-undo': 'no undo',
};

function evidenceWords({ side, evidence, find }: BoundaryRow): string | undefined {
  const hasUndo = side === 'authored-undo' || side === 'planned-undo';
  if (evidence === 'confirmed')
    return `confirmed: ${find} settles a lost reply${hasUndo ? ', and checks the undo' : ''}`;
  return evidence && `assumed: ${hasUndo ? 'the undo is taken at its word' : 'a lost reply is left to a person'}`;
}

function rowLines(row: BoundaryRow, { colors }: Output): string[] {
  const { step, side, safeguard, leaves, blastRadius, maxCalls } = row;
  const paint = side === 'waived' || side === 'no-undo' ? colors.red : side === 'gated' ? colors.yellow : colors.green;
  const details = Object.entries({
    Safeguard: safeguard,
    Evidence: evidenceWords(row),
    'A wrong call': blastRadius,
    'Left behind': side === 'read-only' ? undefined : leaves,
    'Most calls': side === 'read-only' ? undefined : maxCalls?.toString(),
  }).flatMap(([label, text]) => (text ? [[label.padEnd(12), plainText(text)]] : []));
  return [`${colors.bold(step)}: ${paint(WORDS[side])}`, ...(details.length > 0 ? [table(details, '  ')] : [])];
}

export function printBoundary(file: string, output: Output): void {
  const boundary = boundaryOf(compileSaga(file).manifest);
  const { saga, risk, steps, caveat } = boundary;
  const lines = [
    `The compensation boundary of ${saga} (${risk} risk)`,
    '',
    ...steps.flatMap((row) => rowLines(row, output)),
  ];
  output.result(boundary, () => [...lines, '', caveat].join('\n'));
}
