import * as z from 'zod';
import { MAX_DURATION_MS, parseDuration } from '../contract/data/durations';
import { expressionIn } from '../contract/data/expression';
import type { Json, JsonObject } from '../contract/data/json';

const DURATION_FIX = 'Write a number and a unit, such as 500ms, 30s, 5m, 2h or 3d.';

function durationOf(leastMs: number, mayBeComputed = false): z.ZodType<string, string> {
  return z.string({ error: `A duration needs a unit. ${DURATION_FIX}` }).superRefine((text, context) => {
    if (mayBeComputed && expressionIn(text) !== undefined) return;
    const ms = parseDuration(text);
    if (ms === undefined) context.addIssue(`${JSON.stringify(text)} is not a duration. ${DURATION_FIX}`);
    else if (ms < leastMs) context.addIssue('This duration must be longer than zero.');
    else if (ms > MAX_DURATION_MS) context.addIssue('Step Functions ends an execution after a year. Use 365d or less.');
  });
}

const duration = durationOf(1);
const pause = durationOf(0);
/** Each costs a write for every run. */
const MAX_LABELS = 5;

const text = z.string().regex(/\S/, 'This must not be empty. Write a few words.');
const name = z.string().regex(/^[A-Za-z0-9_-]{1,64}$/, 'Use 1 to 64 letters, digits, "_" and "-".');
const actionName = z
  .string()
  .regex(/^[A-Za-z0-9_$-]{1,64}$/, 'An action is named by 1 to 64 letters, digits, "_", "$" and "-".');
const count = z.int().min(1);
const errorNames = z.array(text);
const value = z.unknown() as z.ZodType<Json, Json>;
const record = z.record(z.string(), value) as z.ZodType<JsonObject, JsonObject>;
const expression = z
  .string()
  .refine((source) => expressionIn(source) !== undefined, 'This must be an expression, such as "{% $input.id %}".');
const condition = z.union([z.boolean(), expression]);

const retry = z
  .strictObject({
    attempts: count.max(100).optional().describe('Calls in all, the first included. Default: 3.'),
    interval: pause.optional().describe('The wait before the first retry, rounded up to a second. Default: 1s.'),
    backoff: z.number().min(1).max(100).optional().describe('What each wait is multiplied by. Default: 2.'),
    maxDelay: duration.optional().describe('The longest wait between two attempts.'),
    jitter: z
      .union([z.boolean(), z.enum(['full', 'none', 'FULL', 'NONE'])])
      .optional()
      .describe('Draw each wait at random between zero and its full length. Default: false.'),
  })
  .describe('How often and how soon a failed call is tried again.');

const timeout = duration.describe('The time allowed for one attempt. Default: 30s.');
const settle = pause.describe(
  'How long after its timeout a request may still arrive. An unknown step is undone again then.',
);
const rejects = errorNames.describe('Errors that prove that nothing happened. They are not retried.');
const busy = errorNames.describe('Errors that prove that nothing happened, and are worth retrying, such as Http.429.');
const payload = value.describe("The call's input. It may hold expressions; a field with no value is left out.");
const silence = z
  .record(
    z.string(),
    z.string({ error: 'Say why the rule does not apply here.' }).regex(/\S/, 'Say why the rule does not apply here.'),
  )
  .describe('Warnings of `saga check` that do not apply here: each rule id with the reason why.');

const action = z.strictObject({
  description: z.string().optional().describe('What the action does, for people and for models.'),
  handler: text.optional().describe('A module and its export, relative to this file: ./billing.ts#charge.'),
  lambda: text.optional().describe("An existing function: an ARN, or a name bound by the construct's `functions`."),
  stateMachine: text
    .optional()
    .describe("An existing Standard state machine: an ARN, or a name bound by the construct's `stateMachines`."),
  payload: z
    .enum(['envelope', 'bare'])
    .optional()
    .describe(
      'What a function or a machine gets: { input, context }, or the input itself. Default: envelope for `lambda`, bare for `stateMachine`.',
    ),
  aws: z
    .string()
    .regex(/^[A-Za-z0-9-]+:[A-Za-z0-9]+$/, 'Write a service and an operation, such as dynamodb:putItem.')
    .optional()
    .describe('An AWS API call, such as dynamodb:putItem.'),
  resources: z
    .array(text)
    .optional()
    .describe('The ARNs that an `aws` action is allowed to act on. They may read $vars.'),
  iamActions: z
    .array(z.string().regex(/^[a-z0-9-]+:[A-Za-z0-9]+$/, 'Write a service prefix and an action, such as s3:PutObject.'))
    .min(1)
    .optional()
    .describe("The IAM actions that an `aws` action is allowed on its `resources`. Default: its operation's."),
  http: z
    .strictObject({
      method: z
        .string()
        .regex(/^(GET|HEAD|POST|PUT|PATCH|DELETE)$/i, 'Use GET, HEAD, POST, PUT, PATCH or DELETE.')
        .optional()
        .describe('Default: POST.'),
      url: text.describe('Where the request goes.'),
      headers: z.record(z.string(), z.string()).optional().describe('Headers to send.'),
      secret: text.optional().describe('The name of a Secrets Manager secret that holds the credentials.'),
      error: expression
        .optional()
        .describe(
          'Names a failure from $status, $headers and $body. A 2xx answer for which it gives a name is one too.',
        ),
      output: value.optional().describe('The output, from $status, $headers and $body. Default: the body.'),
    })
    .optional()
    .describe('An HTTP request. The key travels as Idempotency-Key; a failure is named like Http.409.'),
  mcp: z
    .strictObject({
      url: text.optional().describe('Where the server takes Streamable HTTP. It may read $vars.'),
      command: z
        .union([text, z.array(z.string()).min(1)])
        .optional()
        .describe("For local runs: what starts the server, in this file's folder. Each word of a list may read $vars."),
      env: z
        .record(z.string(), z.string())
        .optional()
        .describe("The command's environment variables. Each may read $vars."),
      tool: text.describe("The server's name for the tool."),
      secret: text.optional().describe('The name of a Secrets Manager secret that holds the credentials.'),
      error: expression.optional().describe('Names a result with isError, from its $text and $body.'),
    })
    .optional()
    .describe('A tool of an MCP server. Its calls are taken to ignore keys, unless they say "idempotent: true".'),
  queue: text
    .optional()
    .describe("An SQS queue whose worker answers later: an ARN, a URL, or a name bound by the construct's `queues`."),
  heartbeat: duration.optional().describe("The longest silence allowed from a queue's worker."),
  callback: z
    .strictObject({
      timeout: duration
        .optional()
        .describe('The time allowed for the work, once the call has started it. Default: 24h.'),
      heartbeat: duration.optional().describe('The longest silence allowed meanwhile.'),
    })
    .optional()
    .describe('The call only starts the work. A POST to the secret URL in $callback ends it.'),
  input: record.optional().describe("JSON Schema of the action's input. Needed where a model fills the payload."),
  output: record.optional().describe("JSON Schema of the action's output, for generated types and simulated outputs."),
  blastRadius: text.optional().describe('What one wrong call could leave behind.'),
  retired: z
    .boolean()
    .optional()
    .describe('No step uses it any more, and it stays deployed for the runs that still may.'),
  rejects: rejects.optional(),
  busy: busy.optional(),
  timeout: timeout.optional(),
  retry: retry.optional(),
  silence: silence.optional(),
});

const callFields = {
  with: payload.optional(),
  retry: retry.optional(),
  timeout: timeout.optional(),
  tolerates: errorNames.optional().describe('Errors that mean "already gone", and count as success.'),
};
const undoFields = {
  ...callFields,
  idempotent: z
    .boolean()
    .optional()
    .describe(
      'False if the target ignores keys, so that an unknown attempt is not repeated. Default: true, unless it is an MCP tool, or a step that is not idempotent calls the same action.',
    ),
};
const callTo = { do: actionName.describe('The action to call.') };
const call = z.union([actionName, z.strictObject({ ...callTo, ...callFields })]);
const mitigation = z.union([actionName, z.strictObject({ ...callTo, ...undoFields })]);
const undo = z.union([
  actionName,
  z.strictObject({
    do: actionName.optional().describe('The action that undoes the step.'),
    choose: z.array(actionName).min(1).optional().describe('Actions among which the planner chooses.'),
    default: actionName.optional().describe('The choice of the authored plan.'),
    ...undoFields,
  }),
]);

const find = z.union([
  actionName,
  z.strictObject({
    ...callTo,
    ...callFields,
    with: payload.optional().describe("Its input. Default: the step's."),
    output: value
      .optional()
      .describe("Maps its answer, $output, to the step's output; or to null, or nothing, for none."),
    tolerates: errorNames.optional().describe('Errors that mean "there is none".'),
  }),
]);

const approval = z.strictObject({
  by: text.optional().describe('The group that is asked. Default: escalation.to.'),
  timeout: duration.optional().describe('How long the gate stays open. Default: 24h.'),
  quorum: count.optional().describe('How many distinct people must approve. Default: 1.'),
  exclude: z
    .union([z.boolean(), text, z.array(text)])
    .optional()
    .describe('Who may not approve: `requester`, addresses, or expressions that give them.'),
  when: condition.optional().describe('The gate is waived only if this is exactly false.'),
  show: value.optional().describe("What the approver sees. Default: the step's input."),
  remind: duration.optional().describe('How often the request is repeated.'),
  waived: text.optional().describe('Why this irreversible step needs no approval.'),
});

const actionFields = {
  description: z.string().optional().describe('What the step is for.'),
  with: payload.optional(),
  undo: undo.optional().describe('What reverses the step.'),
  find: find
    .optional()
    .describe("A read-only action that gives the step's output while its effect is live, and null when there is none."),
  residue: text.optional().describe('What stays even after the undo.'),
  irreversible: text.optional().describe('Why the step cannot be undone. It is gated.'),
  mitigate: mitigation.optional().describe('What a rollback does in place of undoing an irreversible step.'),
  readOnly: z.boolean().optional().describe('The step has no effect.'),
  rejects: rejects.optional(),
  busy: busy.optional(),
  retry: retry.optional(),
  timeout: duration
    .optional()
    .describe('The time allowed for one attempt (default 30s), or for a signal to come (24h).'),
  settle: settle.optional(),
  idempotent: z
    .boolean()
    .optional()
    .describe('False if the target ignores keys, so that an unknown attempt is not retried.'),
  check: condition.optional().describe('Must be true of $output. Otherwise the step has failed, and is undone.'),
  approval: approval.optional().describe('Who must approve the step before it runs.'),
  silence: silence.optional(),
};

const tool = z.strictObject({
  do: actionName.describe('The action, which also names the tool.'),
  ...actionFields,
  maxCalls: count.optional().describe('How often the model may call this tool.'),
  planBefore: z
    .enum(['needed', 'always'])
    .optional()
    .describe('`always` asks the model for an undo plan even where the undo is authored.'),
});

const guardrail = z
  .strictObject({
    id: text.describe("The guardrail's id or ARN."),
    version: z
      .union([count, z.string().regex(/^(DRAFT|[1-9]\d*)$/, 'Write a number, or DRAFT.')])
      .describe('A number, or DRAFT.'),
  })
  .describe('A Bedrock guardrail for every request and reply.');

const agent = z.strictObject({
  goal: text.optional().describe('What the model is to achieve. It may be an expression. An outside agent needs none.'),
  external: z
    .boolean()
    .optional()
    .describe('The calls come from an agent of your own, and not from Bedrock. Default: false.'),
  idle: duration.optional().describe('How long an outside agent may be silent before the step fails. Default: 15m.'),
  tools: z.array(tool).min(1).describe('The calls that the model may make.'),
  maxTurns: count
    .optional()
    .describe('Model calls without an answer that fail the step. Default: 10; for an outside agent, 100 calls.'),
  model: text.optional().describe("A Bedrock model or inference profile. Default: the planner's."),
  guardrail: guardrail.optional(),
  maxTokens: count.optional().describe("The most tokens in one reply. Default: the planner's, or 8192."),
  output: record.optional().describe("JSON Schema of the model's answer."),
  planBefore: z
    .enum(['needed', 'always'])
    .optional()
    .describe('`always` asks the model for an undo plan even where the undo is authored.'),
});

const stepFields = z.strictObject({
  id: name.describe('Names the step in paths, expressions and the console.'),
  when: condition.optional().describe('The step runs only if this holds.'),
  do: actionName.optional().describe('The action to call.'),
  ...actionFields,
  until: expression.optional().describe('Repeat a read-only step until this holds of $output.'),
  every: duration.optional().describe('The wait between two polls. Default: 10s.'),
  maxPolls: count
    .optional()
    .describe("The most polls to make. Default: what fits the execution's history, at most 1,000."),
  supersedes: name.optional().describe("An earlier step that this step's undo also covers."),
  critical: z.boolean().optional().describe('False skips the step on any error.'),
  pivot: z.boolean().optional().describe('Once this step may have happened, the run only goes forward.'),
  forEach: z
    .union([expression, z.array(value)])
    .optional()
    .describe('The items to run `steps` for.'),
  concurrency: count.max(40).optional().describe('How many items run at once. Default: 1.'),
  maxItems: count.optional().describe('The most items allowed. Default: as many as fit, up to 10,000.'),
  saga: text.optional().describe("Another saga's file. Its steps are undone with this one's."),
  wait: durationOf(0, true)
    .optional()
    .describe('A pause. An expression gives a duration, or an ISO time to wait until.'),
  fail: z
    .string()
    .regex(
      /^(?!(Saga|States)\.)\S.{0,199}$/,
      'Name an error of your own, such as OverLimit. "Saga." and "States." are taken.',
    )
    .optional()
    .describe('Fail with this error. The step has no effect.'),
  message: text.optional().describe("A `fail` step's message. It may be an expression."),
  signal: text.optional().describe('Wait for the signal of this name.'),
  agent: agent.optional().describe('A model that picks its calls at run time.'),
});

const ruleFields = z.strictObject({
  errors: errorNames.min(1).optional().describe('The errors that the rule is for. Default: all.'),
  retry: retry.optional(),
  notify: z.union([z.boolean(), text]).optional().describe('Tell a group; true tells escalation.to.'),
});

/** One rule of a step's `onError`. */
export interface ErrorRuleSpec extends z.infer<typeof ruleFields> {
  then?: 'rollback' | 'skip' | 'escalate' | { fallback: StepSpec };
}

/** A step, or a block of steps. */
export interface StepSpec extends z.infer<typeof stepFields> {
  onError?: ErrorRuleSpec[];
  steps?: StepSpec[];
  parallel?: StepSpec[];
}

const step: z.ZodType<StepSpec> = z.strictObject({
  ...stepFields.shape,
  get onError() {
    const fallback = z.strictObject({ fallback: step.describe('A step to run in place of the failed one.') });
    const then = z
      .union([z.enum(['rollback', 'skip', 'escalate']), fallback])
      .optional()
      .describe('What follows once retries are used up. Default: rollback.');
    return z
      .array(ruleFields.extend({ then }))
      .optional()
      .describe('What to do about a failure. The first rule that matches wins.');
  },
  get steps() {
    return z.array(step).min(1).optional().describe('Steps in sequence: a group, or the body of a forEach.');
  },
  get parallel() {
    return z.array(step).min(1).optional().describe('Branches that run side by side.');
  },
});

/** The one definition of the language. */
export const sagaSchema = z.strictObject({
  $schema: z.string().optional().describe('Where an editor finds this schema.'),
  saga: name.describe("The saga's name."),
  description: z.string().optional().describe('What the saga is for.'),
  handlers: text.optional().describe('The module whose exports are actions, relative to this file.'),
  actions: z
    .record(actionName, action.nullable())
    .optional()
    .describe('Actions by name, for other targets or more settings.'),
  input: record.optional().describe('JSON Schema of the input.'),
  output: value.optional().describe('The result of a committed run. It may hold expressions.'),
  vars: record.optional().describe('Settings with their defaults, read as $vars.'),
  key: expression.optional().describe("The business key, which is the run's id. Default: the execution's name."),
  labels: z
    .record(name, z.union([z.string(), z.number(), z.boolean()]))
    .refine(
      (labels) => Object.keys(labels).length <= MAX_LABELS,
      `A saga has at most ${MAX_LABELS} labels. Remove some.`,
    )
    .optional()
    .describe('What runs are found by, such as a customer. Each is worked out from $input when the run opens.'),
  risk: z
    .enum(['low', 'medium', 'high', 'critical'])
    .optional()
    .describe('Required with a planner or an agent. Default: low.'),
  express: z
    .boolean()
    .optional()
    .describe('Start runs on an Express machine, which hands a run to the Standard one where it must. Default: false.'),
  strict: z.boolean().optional().describe("Enforce the actions' input and output schemas. Default: false."),
  deadline: duration.optional().describe('The time allowed for going forward.'),
  rto: duration.optional().describe('The time within which a rollback should finish; otherwise a person is told.'),
  defaults: z
    .strictObject({
      timeout: timeout.optional(),
      settle: settle.optional(),
      retry: retry.optional(),
      busy: busy.optional(),
    })
    .optional()
    .describe('Settings for every call that does not state its own.'),
  approvers: z
    .record(name, z.array(z.string().regex(/^[^\s@]+@[^\s@]+$/, 'This is not an email address.')))
    .optional()
    .describe('Groups by name, each a list of email addresses.'),
  escalation: z
    .strictObject({
      to: text.optional().describe('The group that is told, and the default for gates.'),
      webhook: text.optional().describe('The name of a secret that holds a Slack or PagerDuty address.'),
      timeout: duration.optional().describe('How long an escalation or a plan gate stays open. Default: 7d.'),
    })
    .optional()
    .describe('Who is told when a person is needed.'),
  sensitive: z
    .array(text)
    .optional()
    .describe('Field names that are masked wherever a person, a log or a model reads.'),
  planner: z
    .strictObject({
      model: text.describe('A Bedrock model or inference profile.'),
      when: z
        .enum(['always', 'needed'])
        .optional()
        .describe('`needed` asks only where there is something to decide. Default: always.'),
      onFailure: z
        .enum(['authored', 'halt'])
        .optional()
        .describe('What happens without a valid plan. Default: authored.'),
      timeout: duration
        .optional()
        .describe(
          'The time allowed for the plan and its repair, at most 150s. Default: 25s if the authored plan would do, else 150s.',
        ),
      guardrail: guardrail.optional(),
      maxTokens: count.optional().describe('The most tokens in one reply. Default: 8192.'),
      constraints: z
        .union([text, z.array(text)])
        .optional()
        .describe('Rules that the model is told to keep.'),
    })
    .optional()
    .describe('Ask a model for the rollback plan at failure time.'),
  rollback: z
    .strictObject({
      order: z.enum(['reverse', 'parallel']).optional().describe('The order of undos. Default: reverse.'),
      onUndoFailure: z
        .enum(['halt', 'continue'])
        .optional()
        .describe('Whether a failed undo stops the rest. Default: halt.'),
      approval: z.enum(['always', 'needed']).optional().describe('`always` makes every plan wait for a person.'),
      verify: z
        .union([actionName, z.array(call)])
        .optional()
        .describe('Read-only actions that must return true afterwards.'),
    })
    .optional()
    .describe('How a rollback runs.'),
  context: value.optional().describe('Free text for design reviews: owners, consistency needs, failure history.'),
  silence: silence.optional(),
  steps: z.array(step).min(1).describe('The steps, in order.'),
});

/** A saga as its YAML has it. `defineSaga` checks a value against this. */
export type SagaSpec = z.infer<typeof sagaSchema>;
export type ToolSpec = z.infer<typeof tool>;
export type ActionSpec = z.infer<typeof action>;
export type CallSpec = Exclude<z.infer<typeof undo>, string>;
export type FindSpec = Exclude<z.infer<typeof find>, string>;
export type RetrySpec = z.infer<typeof retry>;
