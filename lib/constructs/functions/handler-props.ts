import { own } from '../../contract/data/json';
import type { Manifest } from '../../contract/manifest/manifest';
import { suggest } from '../../spec/diagnostic';
import type { HandlerProps } from './saga-function';

const SETTINGS = new Set<string>([
  'adotInstrumentation',
  'allowAllIpv6Outbound',
  'allowAllOutbound',
  'allowPublicSubnet',
  'applicationLogLevelV2',
  'architecture',
  'codeSigningConfig',
  'description',
  'environment',
  'environmentEncryption',
  'ephemeralStorageSize',
  'filesystem',
  'functionName',
  'initialPolicy',
  'insightsVersion',
  'ipv6AllowedForDualStack',
  'layers',
  'logGroup',
  'loggingFormat',
  'memorySize',
  'paramsAndSecrets',
  'reservedConcurrentExecutions',
  'role',
  'runtime',
  'runtimeManagementMode',
  'securityGroups',
  'systemLogLevelV2',
  'tracing',
  'vpc',
  'vpcSubnets',
] satisfies (keyof HandlerProps)[]);

/** Settings for all actions, and under an action's name for that one. */
export type HandlerPropsByAction =
  HandlerProps | Readonly<Record<string, HandlerProps | HandlerProps[keyof HandlerProps]>>;

/** These cannot be one value for all functions. */
const OF_ONE_FUNCTION = ['description', 'functionName', 'logGroup', 'role'] as const;

export type FunctionProps = Omit<HandlerProps, (typeof OF_ONE_FUNCTION)[number]>;

export function checkFunctionProps(given: FunctionProps): void {
  const allowed = [...SETTINGS].filter((key) => !(OF_ONE_FUNCTION as readonly string[]).includes(key));
  const wrong = Object.keys(given).find((key) => !allowed.includes(key));
  if (wrong === undefined) return;
  const fix = SETTINGS.has(wrong) ? 'Set it under "handlerProps".' : suggest(wrong, allowed);
  throw new Error(`functionProps has "${wrong}", which is not a setting for every function of a saga. ${fix}`);
}

/** Splits `handlerProps` into what is for all and what is for one action, and refuses a key that is neither. */
export function handlerPropsResolver(
  manifest: Manifest,
  base: FunctionProps,
  given: HandlerPropsByAction = {},
): (action: string) => HandlerProps {
  const actions = manifest.actions.map(({ name }) => name);
  const entries = Object.entries(given).filter(([key]) => !actions.includes(key));
  const settingKeys = [
    ...entries,
    ...actions.flatMap((name) => Object.entries(own(given as Record<string, object>, name) ?? {})),
  ].map(([key]) => key);
  const wrong = settingKeys.find((key) => !SETTINGS.has(key));
  if (wrong === 'timeout')
    throw new Error('handlerProps cannot set a timeout, because leases depend on it. Set "timeout" in the saga.');
  if (wrong)
    throw new Error(
      `handlerProps has "${wrong}", which is neither an action nor a function's setting. ${suggest(wrong, [...actions, ...SETTINGS])}`,
    );
  const shared: HandlerProps = Object.fromEntries(entries);
  return (action) => {
    const specific = own(given as Record<string, HandlerProps>, action) ?? {};
    const environment = { ...base.environment, ...shared.environment, ...specific.environment };
    return { ...base, ...shared, ...specific, environment };
  };
}
