/** Why a run failed: the first error, and the step that it came from. */
export interface Failure {
  /** A step's path; null where no step is to blame, as with a cancel. */
  readonly step: string | null;
  readonly error: string;
  readonly message: string;
}

/** Errors that a user meets in results and matches in `onError`. */
export const RunErrors = {
  aborted: 'Saga.Aborted',
  approvalExpired: 'Saga.ApprovalExpired',
  cancelled: 'Saga.Cancelled',
  checkFailed: 'Saga.CheckFailed',
  deadlineExceeded: 'Saga.DeadlineExceeded',
  definitionChanged: 'Saga.DefinitionChanged',
  duplicate: 'Saga.Duplicate',
  executionEnded: 'Saga.ExecutionEnded',
  expressionFailed: 'Saga.ExpressionFailed',
  forgotten: 'Saga.Forgotten',
  invalidInput: 'Saga.InvalidInput',
  invalidOutput: 'Saga.InvalidOutput',
  invalidRequest: 'Saga.InvalidRequest',
  keyConflict: 'Saga.KeyConflict',
  leaseExpired: 'Saga.LeaseExpired',
  notApproved: 'Saga.NotApproved',
  outputTooLarge: 'Saga.OutputTooLarge',
  inputTooLarge: 'Saga.InputTooLarge',
  pollLimit: 'Saga.PollLimit',
  rejected: 'Saga.Rejected',
  removed: 'Saga.Removed',
  signalExpired: 'Saga.SignalExpired',
  stillThere: 'Saga.StillThere',
  timeout: 'Saga.Timeout',
  tooManyItems: 'Saga.TooManyItems',
  tooSoon: 'Saga.TooSoon',
  undoRequested: 'Saga.UndoRequested',
} as const;

/** The name of each error that ends a step or a run, or that a `SagaClient` throws. docs/api.md has their causes. */
export const Errors = {
  ...RunErrors,
  agentIdle: 'Saga.AgentIdle',
  alreadyDecided: 'Saga.AlreadyDecided',
  callRefused: 'Saga.CallRefused',
  handlerNotFound: 'Saga.HandlerNotFound',
  heartbeatMissed: 'Saga.HeartbeatMissed',
  invalidSpec: 'Saga.InvalidSpec',
  jobDeclined: 'Saga.JobDeclined',
  maxTurns: 'Saga.MaxTurns',
  modelFailed: 'Saga.ModelFailed',
  newerFormat: 'Saga.NewerFormat',
  refused: 'Saga.Refused',
  secretUnavailable: 'Saga.SecretUnavailable',
  unavailable: 'Saga.Unavailable',
  unknownJob: 'Saga.UnknownJob',
  unknownRun: 'Saga.UnknownRun',
  unknownStack: 'Saga.UnknownStack',
  unreachableTarget: 'Saga.UnreachableTarget',
  unreadableFile: 'Saga.UnreadableFile',
  unusableHandler: 'Saga.UnusableHandler',
  unwritableFile: 'Saga.UnwritableFile',
  usage: 'Saga.Usage',
  waitTimeout: 'Saga.WaitTimeout',
} as const;

/** Why a start opened no run, other than that it was a duplicate. */
export const START_REFUSALS: readonly string[] = [
  Errors.invalidInput,
  Errors.keyConflict,
  Errors.removed,
  Errors.tooSoon,
];

/** A person's "no", which only a rule that names it matches. */
export const GATE_REFUSALS: readonly string[] = [Errors.rejected, Errors.approvalExpired];

/** Errors by which the runtime steers the machine's Retry and Catch. */
export const Steering = {
  /** Try again by the step's policy. A rule's own policy adds its index: `Saga.Retry.0`. */
  retry: 'Saga.Retry',
  /** A lease, a Retry-After or `settle` has not run out. */
  wait: 'Saga.Wait',
  poll: 'Saga.Poll',
  /** The step is unknown, and its `find` is to be asked. */
  find: 'Saga.Find',
  /** The execution is to take over a run that is open already. */
  takeover: 'Saga.Takeover',
  /** The message is a Failure as JSON. */
  stepFailed: 'Saga.StepFailed',
  /** Carries a failure out of a Parallel or a Map. */
  blockFailed: 'Saga.BlockFailed',
} as const;

/** The error of a failed execution. */
export const Endings = {
  'rolled-back': 'Saga.RolledBack',
  mitigated: 'Saga.Mitigated',
  'needs-attention': 'Saga.NeedsAttention',
  /** The execution could not finish the round; the recovery machine does. */
  recovering: 'Saga.Recovering',
} as const;

/** With which an execution leaves a run to the next. It is never why a run failed. */
export const HANDED_OVER = 'Saga.HandedOver';

/** An execution that failed with one of these has closed its run, has handed it on, or never had one. */
export const ORDERLY_ENDINGS: readonly string[] = [
  Endings['rolled-back'],
  Endings.mitigated,
  Endings['needs-attention'],
  HANDED_OVER,
  Errors.duplicate,
  ...START_REFUSALS,
];

const STEERING: ReadonlySet<string> = new Set(Object.values(Steering));

export function isSteering(error: string): boolean {
  return STEERING.has(error) || error.startsWith(`${Steering.retry}.`);
}

/** An error whose name is part of the contract. */
export class SagaError extends Error {
  constructor(name: string, message: string) {
    const { stackTraceLimit } = Error;
    // These steer the machine and are no faults, so their stacks would only cost time and fill its history.
    if (STEERING.has(name)) Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.name = name;
  }
}

export class StepFailed extends SagaError {
  constructor(readonly failure: Failure) {
    super(Steering.stepFailed, JSON.stringify(failure));
  }
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' ? message : String(error);
}

/** The run cannot take what was asked, or the request is wrong. Asking again would not help. */
export function isRefusal(error: unknown): error is SagaError {
  const names: readonly string[] = [Errors.refused, Errors.unknownRun, Errors.usage];
  return error instanceof SagaError && names.includes(error.name);
}

export function misuse(message: string): SagaError {
  return new SagaError(Errors.usage, message);
}
