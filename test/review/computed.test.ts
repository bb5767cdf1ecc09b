import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { tryCompile } from '../../lib/compile/compile';
import { WEIGHTS } from '../../lib/review/computed/rule-findings';
import { analysisSchema, flowSchema, recoverySchema } from '../../lib/review/formats';
import { snippetsOf } from '../../lib/review/on-error';
import { HOLD, MAIL, OPS, PAY, Project, SOUND, TOO_EARLY } from './project';

const ROOT = join(__dirname, '../..');
const scenario = (review, title) =>
  review.failure_analysis.analysis.partial_failure_scenarios.find(({ scenario_id }) => scenario_id.endsWith(title));

describe('a review without a model', () => {
  it('passes a sound saga with no input, loads no handler, and fills the three formats', async () => {
    const review = await new Project(SOUND).review({ budget: undefined });
    expect(review).toMatchObject({ passed: true, findings: [], simulation: { violations: [] } });
    expect(review.simulation.scenarios).toBeGreaterThan(50);
    flowSchema.parse(review.flow_review);
    analysisSchema.parse(review.failure_analysis);
    recoverySchema.parse(review.recovery_plan);
    expect(scenario(review, 'pay is refused with Declined')).toMatchObject({
      completed_steps: ['hold'],
      recovery_path: 'Runs unmake (hold). Ends rolled-back.',
      source: 'computed',
    });
    expect(scenario(review, 'the undo of hold fails').recovery_path).toBe('Ends needs-attention, and lists hold.');
  });

  it('names the branches in flight, and reaches a fallback', async () => {
    const car =
      '{ id: car, do: make, undo: unmake, onError: [{ errors: [Gone], then: { fallback: { id: bus, do: make, undo: unmake } } }] }';
    const review = await new Project(`steps: [${HOLD}, { id: both, parallel: [${PAY}, ${car}] }]`).review();
    expect(scenario(review, 'pay is refused with Declined')).toMatchObject({
      completed_steps: ['hold'],
      in_flight_steps: ['car'],
    });
    expect(scenario(review, 'bus takes effect and its reply is lost').recovery_path).toContain('unmake (bus)');
    expect(review.failure_analysis.analysis.ordering_constraints.map((each) => each.constraint_type)).toEqual([
      'SEQUENTIAL',
      'PARALLEL',
      'CONDITIONAL',
    ]);
  });

  it("takes a pivot's fallback for a pivot, whose refusal still rolls back", async () => {
    const wire = '{ id: wire, do: make, rejects: [Closed] }';
    const card = `{ id: card, do: make, pivot: true, rejects: [No], onError: [{ errors: [No], then: { fallback: ${wire} } }] }`;
    const review = await new Project(`${OPS}\nsteps: [${HOLD}, ${card}]`).review();
    const lasting = review.failure_analysis.analysis.irreversible_side_effects;
    expect(lasting.map(({ step_id }) => step_id)).toEqual(['card', 'wire']);
    expect(review.recovery_plan.strategies.filter(({ step_id }) => step_id === 'wire')).toMatchObject([
      { mode: 'Refused: Closed', strategy: 'rollback' },
      { mode: 'Error, timeout or lost reply', strategy: 'escalate' },
    ]);
  });

  it('promises no skip that would take a superseded step away, and no repeat of an undo that ignores keys', async () => {
    const capture =
      '{ id: capture, do: make, undo: { do: refund, idempotent: false }, supersedes: hold, rejects: [No], critical: false }';
    const review = await new Project(`steps: [${HOLD}, ${capture}]`).review();
    expect(review.recovery_plan.strategies.filter(({ step_id }) => step_id === 'capture')).toMatchObject([
      { mode: 'Refused: No', strategy: 'skip' },
      { mode: 'Error, timeout or lost reply', strategy: 'compensate' },
      { mode: 'Its undo ends unknown, and is not repeated', strategy: 'escalate' },
    ]);
  });

  it('fails a loop at its last item, and follows the rules of a block and of an agent', async () => {
    const loop = `{ id: lines, forEach: [1, 2], critical: false, steps: [${HOLD}] }`;
    const agent =
      '{ id: help, agent: { model: m, goal: Help, tools: [{ do: make, undo: unmake, rejects: [No], approval: {} }] } }';
    const review = await new Project(`risk: low\n${OPS}\nsteps: [${loop}, ${agent}, ${PAY}]`).review();
    expect(scenario(review, 'lines[1].hold is refused with Full').recovery_path).toBe(
      'Runs unmake (lines[0].hold). Goes on, and commits.',
    );
    expect(scenario(review, 'The gate of make is rejected').completed_steps).toEqual([
      'lines[0].hold',
      'lines[1].hold',
    ]);
    const refusals = review.recovery_plan.strategies.filter(({ mode }) => mode.startsWith('Refused'));
    expect(refusals.map(({ step_id, strategy }) => `${step_id} ${strategy}`)).toEqual([
      'hold skip',
      'make skip',
      'pay rollback',
    ]);
  });

  it('shows what an early irreversible step leaves behind, and blocks', async () => {
    const review = await new Project(TOO_EARLY).review();
    expect(review.findings).toMatchObject([
      {
        id: 'irreversible-too-early:mail',
        severity: 'BLOCKER',
        source: 'computed',
        steps: ['mail', 'pay'],
        blocks: true,
      },
    ]);
    expect(review.failure_analysis.analysis).toMatchObject({
      compensation_completeness: { status: 'PARTIAL', coverage_percentage: 50 },
      irreversible_side_effects: [{ step_id: 'mail', acceptance_required: true }],
    });
    expect(scenario(review, 'pay is refused with Declined').data_inconsistency_risk).toContain('mail');
  });

  it('gets past conditions on outputs that are only stubs', async () => {
    const review = await new Project(
      `steps: [{ id: screen, do: look, readOnly: true, check: "{% $output.isClear %}" }, { id: paid, signal: paid }, ${PAY}]`,
    ).review();
    expect(review.findings).toEqual([]);
    expect(scenario(review, 'pay is refused with Declined').completed_steps).toEqual(['screen']);
    expect(scenario(review, 'The signal of paid never comes').recovery_path).toBe('Ends rolled-back.');
  });

  it('says so when no input lets the saga run, and never claims a simulation', async () => {
    const project = new Project(
      `input: { required: [id], properties: { id: { type: string, pattern: "^x[0-9]$" } } }\n${SOUND}`,
    );
    expect(await project.review()).toMatchObject({ simulation: null, findings: [{ rule: 'not-simulated' }] });
    project.write('input.json', '{"id": "x1"}');
    expect(await project.review()).toMatchObject({ simulation: { input: 'input.json' }, findings: [] });
  });

  it('reviews a draft as far as it goes', async () => {
    const review = await new Project(`steps: [${HOLD}, { id: pay, do: chrage }]`).review();
    expect(review).toMatchObject({ kind: 'draft', passed: false, simulation: null });
    expect(review.findings.map(({ id }) => id)).toEqual(['missing-undo:pay', 'unknown-action:pay']);
    expect(review.failure_analysis.analysis.compensation_completeness).toMatchObject({
      status: 'INCOMPLETE',
      coverage_percentage: 50,
    });
  });

  it('offers strategies that compile, and trip no rule, when pasted', async () => {
    const project = new Project(
      `${OPS}\nsteps: [${HOLD}, ${MAIL.replace('}', ', pivot: true }')}, { id: book, do: make }]`,
    );
    const { recovery_plan } = await project.review();
    const spec = parse(readFileSync(project.file, 'utf8'));
    const pasted = parseAllDocuments(snippetsOf(recovery_plan.strategies).replaceAll('\n\n', '\n---\n')).map((each) =>
      each.toJS(),
    );
    expect(pasted.map(({ onError }) => onError.at(-1).then)).toEqual(['rollback', 'escalate', 'escalate']);
    const steps = spec.steps.map((step, index) => ({ ...step, ...pasted[index] }));
    const { diagnostics } = tryCompile({ ...spec, steps }, { directory: project.dir });
    expect(diagnostics.filter(({ rule }) => rule !== 'no-find')).toEqual([]);
  });
});

describe('a scenario', () => {
  it('is traced call by call', async () => {
    const { scenario: traced } = await new Project(SOUND).review({ scenario: 'pay@after, hold:undo' });
    expect(traced.calls.map(({ action, times }) => `${action} x${times}`)).toEqual([
      'make x1',
      'make x3',
      'refund x1',
      'unmake x3',
    ]);
    expect(traced).toMatchObject({ outcome: 'needs-attention', effects: ['hold'] });
  });

  it.each([
    ['pai@after', 'Did you mean "pay"?'],
    ['the bank is down', 'Add --bedrock'],
  ])('is refused as %s', async (asked, message) => {
    await expect(new Project(SOUND).review({ scenario: asked })).rejects.toThrow(message);
  });
});

it.each(readdirSync(join(ROOT, 'sagas')).filter((name) => existsSync(join(ROOT, 'sagas', name, 'saga.yaml'))))(
  'finds nothing open in the example %s',
  async (name) => {
    const review = await new Project(SOUND).review({}, join(ROOT, 'sagas', name, 'saga.yaml'));
    expect(review.findings.filter(({ status }) => status === 'open')).toEqual([]);
    expect(review.blockers).toEqual([]);
  },
);

it('weighs each rule as the docs say', () => {
  const rows = readFileSync(join(ROOT, 'docs/rules.md'), 'utf8')
    .split('\n')
    .map((line) => line.split(/ *\| */));
  for (const [rule, [priority]] of WEIGHTS)
    expect(rows.find((row) => row[1] === `\`${rule}\``)?.[5], `the priority of ${rule}`).toBe(priority);
});
