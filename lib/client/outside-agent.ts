import { randomUUID } from 'node:crypto';
import { toJson } from '../contract/data/json';
import type { AgentMessage, AgentReply, AgentStatus, CallResult, ToolDescription } from '../contract/outside-agent';
import { poll } from './poll';

export interface AgentOptions {
  /** The path of the agent's step, where several wait at once. */
  readonly step?: string;
  /** Who the agent is, for the record. */
  readonly by?: string;
  /** How long to wait for what is under way. Nothing waits for a person. @default one minute */
  readonly timeoutMs?: number;
}

export interface CallOptions {
  /** The same id again runs nothing, and gives that call's result. @default `toolCallId`, or else a new one */
  readonly id?: string;
  /** As frameworks name it. */
  readonly toolCallId?: string;
}

export interface AgentTool extends ToolDescription {
  /** As the agent's `call`, for this tool. */
  execute(args: unknown, options?: CallOptions): Promise<CallResult>;
}

/**
 * A run, as the agent that works in it has it. It keeps to the run and the step that it first met, until it has answered,
 * so that a slow agent never acts on the next item of a loop, or on its key's next run.
 */
export class OutsideAgent {
  private met: { readonly run: string; readonly step?: string } | undefined;

  /** @internal */
  constructor(
    private readonly transport: (message: AgentMessage) => Promise<AgentReply>,
    readonly run: string,
    private readonly options: AgentOptions = {},
  ) {}

  /** The tools of the step, each with an `execute` that a framework can call. */
  async tools(): Promise<AgentTool[]> {
    const { status } = await this.send({ ...this.about, op: 'status' });
    return status.tools.map((tool) => ({ ...tool, execute: (args, options) => this.call(tool.name, args, options) }));
  }

  /** Returns once the call has a result, or waits for a person. A call that fails or is refused does not throw. */
  async call(
    tool: string,
    args: unknown = {},
    { toolCallId, id = toolCallId ?? randomUUID() }: CallOptions = {},
  ): Promise<CallResult> {
    const message = { ...this.about, op: 'call', id, tool, args: toJson(args) } as const;
    return (await this.rested(message, ({ status }) => ({ ...message, run: status.exactRun }))).call as CallResult;
  }

  /** Ends the agent's step, after the calls that were sent before. Returns once the run has closed or waits again. */
  async answer(output: unknown = null): Promise<AgentStatus> {
    const status = await this.act({ ...this.about, op: 'answer', output: toJson(output) });
    this.met = { run: status.exactRun };
    return status;
  }

  /** Rolls the whole run back, while the agent's step is open. The result's `outcome` says whether that worked. */
  rollback(reason?: string): Promise<AgentStatus> {
    return this.act({ ...this.about, op: 'rollback', reason });
  }

  /** The goal, the calls so far, and where the run stands. */
  async status(): Promise<AgentStatus> {
    return (await this.send({ ...this.about, op: 'status' })).status;
  }

  private get about(): Pick<AgentMessage, 'run' | 'step' | 'by'> {
    return { run: this.met?.run ?? this.run, step: this.options.step ?? this.met?.step, by: this.options.by };
  }

  private async send(message: AgentMessage): Promise<AgentReply> {
    const reply = await this.transport(message);
    const { exactRun, step, isReached, isOpen } = reply.status;
    this.met = { run: exactRun, step: this.met?.step ?? (isReached && isOpen ? step : undefined) };
    return reply;
  }

  private async act(message: AgentMessage): Promise<AgentStatus> {
    return (await this.rested(message, ({ status: { step } }) => ({ ...this.about, step, op: 'status' }))).status;
  }

  private async rested(first: AgentMessage, again: (reply: AgentReply) => AgentMessage): Promise<AgentReply> {
    let reply: AgentReply | undefined;
    await poll(async () => {
      reply = await this.send(reply ? again(reply) : first);
      return reply.isMoving ? undefined : true;
    }, this.options.timeoutMs ?? 60_000);
    return reply as AgentReply;
  }
}
