import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { Env } from '../../contract/deployment';
import { functionTimeoutMs } from '../../contract/limits';
import { isJob, longestCallMs } from '../../contract/manifest/jobs';
import { actionOf, callsOf } from '../../contract/manifest/lookup';
import type { Action, Manifest } from '../../contract/manifest/manifest';
import { grantAttempts } from '../ledger-table';
import { giveAddress, type SagaParts } from '../saga-parts';
import { type ActionSettings, handlerPropsResolver } from './handler-props';
import { sagaFunction } from './saga-function';
import type { Targets } from './targets';

/** Whether its guard may have to see how a job stands: its own, or that of the step that it undoes or looks for. */
function meetsJobs(manifest: Manifest, action: Action): boolean {
  if (action.retired) return manifest.actions.some(isJob);
  const together = manifest.steps
    .map((step) => callsOf(step).map((call) => call.action))
    .filter((names) => names.includes(action.name));
  return isJob(action) || together.flat().some((name) => isJob(actionOf(manifest, name)));
}

/** By each action's name, the guarded function that runs it. */
export function actionFunctions(
  scope: Construct,
  saga: SagaParts,
  targets: Targets,
  settings: ActionSettings,
  callbacks: string | undefined,
): Map<string, lambda.Function> {
  const { manifest, bundler } = saga;
  const propsFor = handlerPropsResolver(manifest, saga.functionProps, settings);
  const [own, modules] = [new Construct(scope, 'Actions'), new Construct(scope, 'Modules')];
  const byModule = new Map<string, lambda.Function>();

  function create(parent: Construct, id: string, what: string, action: Action): lambda.Function {
    const { name, target } = action;
    const props = propsFor(name);
    const created = sagaFunction(parent, id, {
      description: `${what} of the saga ${manifest.saga}`,
      ...props,
      logGroup: props.logGroup ?? saga.logGroup,
      code:
        target.kind === 'handler'
          ? bundler.handlers(target.module, props.architecture?.name)
          : bundler.entry(target.kind === 'mcp' ? 'mcp-target' : 'target'),
      timeoutMs: functionTimeoutMs(longestCallMs(action)),
    });
    giveAddress(created, saga.address);
    return created;
  }

  function functionOf(action: Action): lambda.Function {
    const { name, target } = action;
    if (!action.sharesFunction || target.kind !== 'handler') return create(own, name, `The action ${name}`, action);
    const { module } = target;
    const shared = byModule.get(module) ?? create(modules, module, `The handlers ${module}`, action);
    byModule.set(module, shared);
    return shared;
  }

  return new Map(
    manifest.actions.map((action) => {
      const created = functionOf(action);
      const hasJobs = meetsJobs(manifest, action);
      targets.grant(action, created);
      grantAttempts(saga.table, saga.ledgerScope, created, hasJobs);
      if (action.callback && callbacks) created.addEnvironment(Env.callbacks, callbacks);
      if (hasJobs) targets.grantFollow(created);
      // A job's Task is answered through its machine, which has the key.
      if (hasJobs) saga.encryptionKey?.grantDecrypt(created);
      return [action.name, created];
    }),
  );
}
