import type { Plan } from '../../ledger/facts';
import { plainText, table } from '../output';

const SHOWN_ROWS = 30;

function section(title: string, rows: readonly (readonly string[])[]): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > SHOWN_ROWS ? [`  … ${rows.length - SHOWN_ROWS} more; --json has them all`] : [];
  return [
    title,
    table(
      rows.slice(0, SHOWN_ROWS).map((row) => row.map(plainText)),
      '  ',
    ),
    ...more,
  ];
}

/** What a model changed and what it claims, for whoever approves its plan or reads the result. */
export function modelNotes({ differences, entries, assertions = [], stateToRestore = [] }: Plan): string[] {
  const changed = (differences ?? []).map(({ path, authored, planned }) => {
    const payload = entries.find((entry) => entry.path === path)?.payload;
    return [path, `${planned}${payload === undefined ? '' : ` ${JSON.stringify(payload)}`} (authored: ${authored})`];
  });
  const claims = [
    ...stateToRestore.map(
      ({ path, key, previousValue }) => `${path}: restore ${key} to ${JSON.stringify(previousValue)}`,
    ),
    ...assertions,
  ];
  return [
    ...(differences?.length === 0 ? ["The model's plan is the same as the authored one."] : []),
    ...section("The model's plan differs from the authored one:", changed),
    ...section(
      'The model says, unverified:',
      claims.map((claim) => [claim]),
    ),
  ];
}

export function planLines({ entries, order, halted, needsApproval }: Plan): string[] {
  const rows = entries.map(({ path, kind, action, coveredBy, note }) => [
    path,
    kind,
    action ?? coveredBy ?? note ?? '',
  ]);
  return [
    ...(rows.length === 0
      ? ['Nothing to undo.']
      : section(order === 'parallel' ? 'In parallel:' : 'In this order:', rows)),
    ...(halted ? [`It would not run: ${plainText(halted)}.`] : []),
    ...(needsApproval ? [`It would wait for a person. ${plainText(needsApproval)}`] : []),
  ];
}
