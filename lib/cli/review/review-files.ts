import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { createColors } from 'picocolors';
import { counted } from '../../contract/data/counted';
import { Errors, messageOf, misuse, SagaError } from '../../contract/errors';
import { bedrockConverse } from '../../model/converse';
import { type Reviewed, reviewFile } from '../../review';
import { decisionsPath } from '../../review/decisions-file';
import { readDocuments } from '../../review/model/briefing';
import { toHtml } from '../../review/output/html';
import { toMarkdown } from '../../review/output/markdown';
import { toSarif } from '../../review/output/sarif';
import { TESTS_MARK, toTests } from '../../review/output/tests';
import { readText } from '../../spec/text/read-text';
import { jsonArgument } from '../inputs';
import { Exit, type Output, plainText } from '../output';
import { reviewText } from './print-review';

type Format = 'text' | 'markdown' | 'json' | 'sarif' | 'html';

export interface ReviewFlags {
  readonly input?: string;
  readonly budget?: number;
  readonly scenario?: string;
  readonly bedrock?: boolean;
  readonly model?: string;
  readonly context?: string[];
  readonly fresh?: boolean;
  readonly format?: Format;
  readonly out?: string[];
  readonly full?: boolean;
  readonly emitTests?: string | true;
  readonly team?: string;
  readonly state?: string;
}

const ENDINGS: readonly (readonly [RegExp, Format])[] = [
  [/\.sarif(\.json)?$/i, 'sarif'],
  [/\.json$/i, 'json'],
  [/\.(md|markdown)$/i, 'markdown'],
  [/\.html?$/i, 'html'],
  [/\.txt$/i, 'text'],
];

function documentOf(reviews: readonly Reviewed[]): { passed: boolean; reviews: object[] } {
  return { passed: reviews.every(({ review }) => review.passed), reviews: reviews.map(({ review }) => review) };
}

function rendered(format: Format, reviews: readonly Reviewed[], colors: Output['colors'], isFull: boolean): string {
  if (format === 'markdown') return toMarkdown(reviews);
  if (format === 'html') return toHtml(reviews);
  if (format === 'sarif') return JSON.stringify(toSarif(reviews.map(({ review }) => review)), null, 2);
  if (format === 'json') return JSON.stringify(documentOf(reviews), null, 2);
  const blocked = reviews.filter(({ review }) => !review.passed).map(({ review }) => plainText(review.file));
  const total = `${counted(reviews.length, 'file')} reviewed: ${blocked.length > 0 ? `blocked are ${blocked.join(', ')}` : 'all passed'}.`;
  return [
    ...reviews.map(({ review }) => reviewText(review, colors, isFull)),
    ...(reviews.length > 1 ? [total] : []),
  ].join('\n\n\n');
}

/** Settled before any model is paid for. */
function reportsWanted(
  files: readonly string[],
  { out = [], format, context = [] }: ReviewFlags,
): { path: string; format: Format }[] {
  const sources = [...files, ...files.map(decisionsPath), ...context].map((path) => resolve(path));
  return out.map((path) => {
    const byEnding = ENDINGS.find(([ending]) => ending.test(path))?.[1];
    const wanted = out.length === 1 ? (format ?? byEnding) : byEnding;
    if (!wanted) throw misuse(`--out cannot tell the format of ${path}. End it in .md, .json, .sarif or .html.`);
    if (sources.includes(resolve(path)))
      throw misuse(`--out would overwrite ${path}, which the review reads. Name another file.`);
    return { path, format: wanted };
  });
}

function write(path: string, text: string, output: Output): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new SagaError(Errors.unwritableFile, `Cannot write ${path}. ${messageOf(error)}`);
  }
  output.note(`Wrote ${plainText(path)}.`);
}

function emitTests(
  reviews: readonly Reviewed[],
  where: string | true,
  inputFile: string | undefined,
  output: Output,
): void {
  const written = new Set<string>();
  for (const each of reviews) {
    const { file, saga } = each.review;
    if (each.traces.length === 0) {
      output.note(`No tests for ${plainText(file)}: none of its scenarios could be run.`);
      continue;
    }
    const beside = join(dirname(file), `${basename(file, extname(file))}.scenarios.test.ts`);
    const path = where === true ? beside : /\.[cm]?ts$/.test(where) ? where : join(where, `${saga}.scenarios.test.ts`);
    if (written.has(path)) throw misuse(`The tests of two sagas would go to ${path}. Give --emit-tests no path.`);
    if (existsSync(path) && !readText(path).startsWith(TESTS_MARK))
      throw misuse(`${path} exists, and may hold your own work. Remove it, or give --emit-tests another path.`);
    written.add(path);
    write(path, toTests(each, path, inputFile), output);
  }
}

export async function reviewFiles(given: readonly string[], flags: ReviewFlags, output: Output): Promise<void> {
  const { bedrock, model, fresh, budget, scenario, team, state, full = false, emitTests: testsPath } = flags;
  const files = [...new Set(given)];
  if (!bedrock && (model !== undefined || fresh))
    throw misuse('--model and --fresh are for a review with a model. Add --bedrock.');
  if (scenario?.trim() === '') throw misuse('--scenario is empty. Name a failure, such as pay@after.');
  if (typeof testsPath === 'string' && /\.(ya?ml|json|[cm]?js)$/.test(testsPath))
    throw misuse(`--emit-tests takes a .ts file or a folder, and got ${testsPath}. Name the sagas ahead of it.`);
  const reports = reportsWanted(files, flags);
  for (const file of files) readText(file);
  const options = {
    ...{ budget, scenario, team, state },
    input: flags.input === undefined ? undefined : await jsonArgument('--input', flags.input),
    documents: readDocuments(flags.context ?? []),
    bedrock: bedrock ? { converse: bedrockConverse(), model, fresh } : undefined,
  };
  const reviews: Reviewed[] = [];
  for (const file of files) {
    if (bedrock) output.note(`Reviewing ${plainText(file)} with a model.`);
    reviews.push(await reviewFile(file, options));
  }
  for (const { path, format } of reports)
    write(path, `${rendered(format, reviews, createColors(false), true)}\n`, output);
  if (testsPath) emitTests(reviews, testsPath, /^@(?!-$)(.+)/.exec(flags.input ?? '')?.[1], output);

  const document = documentOf(reviews);
  // A format that went to its one file is not printed as well.
  const format = reports.length === 1 ? 'text' : (flags.format ?? 'text');
  const printed = format === 'sarif' ? toSarif(reviews.map(({ review }) => review)) : document;
  output.result(
    printed,
    () => rendered(format, reviews, output.colors, full),
    document.passed ? Exit.ok : Exit.notPassed,
  );
}
