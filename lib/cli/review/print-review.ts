import { counted } from '../../contract/data/counted';
import type { JudgedFinding, Review } from '../../review';
import { type Block, bylineOf, sectionsOf, signOffText, standingOf, type Table } from '../../review/output/document';
import { type Output, plainText, printedWord, table } from '../output';

type Colors = Output['colors'];

const WIDTH = 118;
const NARROWEST = 14;

function wrapped(text: string, width: number): string[] {
  const lines = [''];
  for (const word of plainText(text).split(' ')) {
    const last = lines.at(-1) as string;
    if (last && last.length + word.length >= width) lines.push(word);
    else lines[lines.length - 1] = last ? `${last} ${word}` : word;
  }
  return lines;
}

function paragraph(text: string, indent = '  '): string {
  return wrapped(text, WIDTH - indent.length)
    .map((line) => indent + line)
    .join('\n');
}

/** The widest columns wrap, until the table fits. */
function gridOf({ columns, rows }: Table): string {
  const hasModel = rows.some(({ source }) => source === 'model');
  const all = [[...columns, 'Source'], ...rows.map(({ cells, source }) => [...cells, source])].map((row) =>
    hasModel ? row : row.slice(0, -1),
  );
  const longest = (all[0] ?? []).map((_title, column) => Math.max(...all.map((row) => row[column]?.length ?? 0)));
  let most = WIDTH;
  while (most > NARROWEST && longest.reduce((sum, length) => sum + Math.min(length, most) + 2, 2) > WIDTH) most--;
  const lines = all.flatMap((row) => {
    const cells = row.map((cell) => wrapped(cell, most));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
      cells.map((cell) => cell[line] ?? ''),
    );
  });
  return table(lines, '    ').replace(/ +$/gm, '');
}

function blockOf(block: Block, colors: Colors): string {
  if (block.is === 'text') return paragraph(block.label ? `${block.label}: ${block.text}` : block.text);
  const body =
    block.is === 'table'
      ? gridOf(block)
      : block.text
          .split('\n')
          .map((line) => `    ${plainText(line)}`)
          .join('\n');
  return `\n  ${colors.bold(block.title)}\n${body}`;
}

function findingOf(finding: JudgedFinding, colors: Colors): string {
  const { priority, id, source, blocks, location, description, recommendation, cites } = finding;
  const paint = blocks ? colors.red : priority === 'MEDIUM' ? colors.yellow : colors.dim;
  const place = plainText(`${location.file}:${location.line}:${location.column}`);
  const lines = [description, recommendation, cites && `Cites ${cites.join(', ')}.`, standingOf(finding)];
  const head = `  ${paint(priority)} ${plainText(id)} ${colors.dim(`(${source}) ${place}`)}`;
  return [head, ...lines.flatMap((line) => (line ? paragraph(line, '    ') : []))].join('\n');
}

/** The commands that would settle what blocks. */
function nextSteps({ file, findings, signOff }: Review): string[] {
  const open = findings.filter(({ blocks, isError }) => blocks && !isError);
  const firsts = ['CRITICAL', 'HIGH'].flatMap((wanted) => open.find(({ priority }) => priority === wanted) ?? []);
  const signed = '--by NAME --reason TEXT';
  return [
    ...firsts.map(
      ({ id, priority }) =>
        `saga review ack ${printedWord(file)} ${printedWord(id)} ${priority === 'HIGH' ? '--due YYYY-MM-DD ' : ''}${signed}`,
    ),
    ...(signOff.status === 'signed' || signOff.status === 'not-needed'
      ? []
      : [`saga review sign-off ${printedWord(file)} ${signed}`]),
  ];
}

/** The findings and the verdict come last, where the eye is when a command ends. */
export function reviewText(review: Review, colors: Colors, isFull: boolean): string {
  const { saga, passed, blockers, findings } = review;
  const sections = sectionsOf(review).map(({ title, blocks }) => {
    const hidden = blocks.flatMap((block) => (block.is !== 'text' && block.isDetail && !isFull ? [block] : []));
    const more =
      hidden.length > 0
        ? [`\n${colors.dim(paragraph(`With --full: ${hidden.map((block) => block.title).join(', ')}.`))}`]
        : [];
    const shown = blocks
      .filter((block) => !hidden.some((each) => each === block))
      .map((block) => blockOf(block, colors).replace(/^\n/, blocks[0] === block ? '' : '\n'));
    return [colors.bold(plainText(title)), ...shown, ...more].join('\n');
  });
  const signed = signOffText(review.signOff);
  const verdict = [
    `${passed ? colors.green('Passed') : colors.red('Blocked')}: ${plainText(saga)} has ${counted(findings.length, 'finding')}.`,
    ...[...blockers, ...(signed ? [signed] : [])].map((line) => paragraph(line)),
    ...nextSteps(review).map((command) => colors.dim(`    ${command}`)),
  ];
  return [
    `${colors.bold(`Review of ${plainText(saga)}`)}\n${colors.dim(plainText(bylineOf(review)))}`,
    ...sections,
    ...(findings.length > 0
      ? [`${colors.bold('Findings')}\n${findings.map((finding) => findingOf(finding, colors)).join('\n\n')}`]
      : []),
    verdict.join('\n'),
  ].join('\n\n');
}
