import type { JSX } from 'preact';
import { counted } from '../../contract/data/counted';
import type { PlanLine } from '../plan-lines';
import type { ModelCallView, PlanView } from '../run-view';
import { Icon } from './icon';
import { Note, Panel, useFirst } from './layout';
import { Badge, Data, Plain, Rows } from './values';

export function PlanLines({ lines }: { lines: readonly PlanLine[] }): JSX.Element {
  const [shown, more] = useFirst(lines, 12);
  const staying = lines.slice(shown.length).filter((line) => line.stays).length;
  return (
    <>
      <ol class="plan">
        {shown.map(({ path, text, stays, payload }) => (
          <li key={path} class={stays ? 'bad' : 'undo'}>
            <code>{path}</code>
            <div>
              <Plain text={text} />
              {payload !== undefined && <Data value={payload} />}
            </div>
          </li>
        ))}
      </ol>
      {staying > 0 && <Note tone="warn">Among the rest, {counted(staying, 'step')} cannot be fully undone.</Note>}
      {more}
    </>
  );
}

export function ModelCalls({ calls }: { calls: readonly ModelCallView[] }): JSX.Element {
  return (
    <div>
      {calls.map(({ topic, number, model, promptVersion, inputTokens, outputTokens, reply, problems, uses = [] }) => (
        <details key={`${topic}/${number}`} class="fold" open={problems.length > 0}>
          <summary data-row>
            <span class={`mark ${problems.length > 0 ? 'bad' : 'good'}`}>
              <Icon name={problems.length > 0 ? 'cross' : 'check'} />
            </span>
            <span class="grow">
              Reply {number}{' '}
              {problems.length > 0
                ? 'failed validation'
                : uses.length > 0
                  ? `asked for ${uses.map(({ tool, refusal }) => (refusal ? `${tool} (refused)` : tool)).join(', ')}`
                  : 'passed validation'}
            </span>
            <span class="quiet">{topic}</span>
          </summary>
          <div class="stack">
            {problems.length > 0 && (
              <ul>
                {problems.map((problem) => (
                  <li key={problem}>
                    <Plain text={problem} />
                  </li>
                ))}
              </ul>
            )}
            {uses.map(({ tool, args, refusal }, index) => (
              <div key={index}>
                <code>{tool}</code> {refusal && <Plain text={`Refused: ${refusal}`} />}
                <Data value={args} />
              </div>
            ))}
            <p class="quiet">
              {model} · prompt {promptVersion}
              {inputTokens !== undefined && ` · ${inputTokens} tokens in, ${outputTokens} out`}
            </p>
            {reply && (
              <details>
                <summary>The reply</summary>
                <pre>{reply}</pre>
              </details>
            )}
          </div>
        </details>
      ))}
    </div>
  );
}

export function PlanPanel({ plan, calls }: { plan: PlanView; calls: readonly ModelCallView[] }): JSX.Element {
  const { round, source, order, lines, halted, modelProblem, assertions = [], stateToRestore = [] } = plan;
  const { differences = [] } = plan;
  const claims = [
    ...assertions,
    ...stateToRestore.map(
      ({ path, key, previousValue }) => `${path}: ${key} is ${JSON.stringify(previousValue)} again`,
    ),
  ];
  const origin = (
    <Badge tone={source === 'model' ? 'info' : 'muted'}>{source === 'model' ? 'by a model' : 'authored'}</Badge>
  );
  return (
    <Panel title={`Rollback plan${round > 1 ? `, round ${round}` : ''}`} aside={origin}>
      <div class="stack padded">
        {halted && <Note tone="bad">Halted: {halted}.</Note>}
        {modelProblem && <Note tone="warn">The model's plan was not used. {modelProblem}</Note>}
        {lines.length === 0 ? <p class="quiet">There was nothing to undo.</p> : <PlanLines lines={lines} />}
        {order === 'parallel' && lines.length > 1 && <p class="quiet">These run all at once.</p>}
        {source === 'model' && (
          <div>
            <h3>How it differs from the authored plan</h3>
            {differences.length === 0 && <p>It does not.</p>}
            <Rows
              rows={differences.map(({ path, authored, planned }) => [path, `${planned} (authored: ${authored})`])}
            />
          </div>
        )}
        {claims.length > 0 && (
          <div>
            <h3>The model says this will hold (not checked)</h3>
            <ul>
              {claims.map((claim) => (
                <li key={claim}>
                  <Plain text={claim} />
                </li>
              ))}
            </ul>
          </div>
        )}
      </div>
      <ModelCalls calls={calls} />
    </Panel>
  );
}
