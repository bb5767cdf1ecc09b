import { own } from '../../contract/data/json';
import type { Manifest } from '../../contract/manifest/manifest';
import { suggest } from '../../spec/diagnostic';
import type { HandlerProps } from './saga-function';

const SETTINGS = [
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
] as const;

/** The Lambda settings of one action's function. Its timeout comes from the spec, because leases depend on it. */
export type ActionProps = Pick<HandlerProps, (typeof SETTINGS)[number]>;

/** The Lambda settings that the functions of all actions can have in common. */
export type ActionDefaults = Omit<ActionProps, 'functionName'>;

/** Settings for all actions, and under an action's name for that one. */
export type HandlerPropsByAction =
  HandlerProps | Readonly<Record<string, HandlerProps | HandlerProps[keyof HandlerProps]>>;

/** These cannot be one value for all functions. */
const OF_ONE_FUNCTION = ['description', 'functionName', 'logGroup', 'role'] as const;

/** The Lambda settings that every function of a saga can have in common, its own included. */
export type FunctionProps = Omit<HandlerProps, (typeof OF_ONE_FUNCTION)[number]>;

/** The props of a saga that are about its actions' functions. */
export interface ActionSettings {
  readonly handlerProps?: HandlerPropsByAction;
  readonly actionDefaults?: ActionDefaults;
  readonly actionProps?: Readonly<Record<string, ActionProps | undefined>>;
}

function isSetting(key: string): boolean {
  return SETTINGS.some((setting) => setting === key);
}

export function checkFunctionProps(given: FunctionProps): void {
  const allowed: string[] = SETTINGS.filter((key) => !(OF_ONE_FUNCTION as readonly string[]).includes(key));
  const wrong = Object.keys(given).find((key) => !allowed.includes(key));
  if (wrong === undefined) return;
  const fix = isSetting(wrong) ? 'Set it under "actionProps".' : suggest(wrong, allowed);
  throw new Error(`functionProps has "${wrong}", which is not a setting for every function of a saga. ${fix}`);
}

/** `actions` are those that may stand among the settings, as they do in `handlerProps`. */
function checkSettings(prop: string, settings: object, actions?: readonly string[]): void {
  const wrong = Object.keys(settings).find((key) => !isSetting(key));
  if (wrong === undefined) return;
  if (wrong === 'timeout')
    throw new Error(`${prop} cannot set a timeout, because leases depend on it. Set "timeout" in the saga.`);
  const what = actions ? "neither an action nor a function's setting" : "not a function's setting";
  throw new Error(`${prop} has "${wrong}", which is ${what}. ${suggest(wrong, [...(actions ?? []), ...SETTINGS])}`);
}

function checkTypedProps({ actionDefaults = {}, actionProps = {} }: ActionSettings, actions: readonly string[]): void {
  const misplaced = Object.keys(actionDefaults).find((key) => actions.includes(key) && !isSetting(key));
  if (misplaced)
    throw new Error(`actionDefaults has the action "${misplaced}". For one action, set it under "actionProps".`);
  checkSettings('actionDefaults', actionDefaults);
  if ('functionName' in actionDefaults)
    throw new Error('actionDefaults has "functionName", which no two functions can share. Set it under "actionProps".');
  for (const [name, settings = {}] of Object.entries(actionProps)) {
    if (!actions.includes(name)) {
      const fix = isSetting(name) ? 'For all actions, set it under "actionDefaults".' : suggest(name, actions);
      throw new Error(`actionProps has "${name}", which is not an action of the saga. ${fix}`);
    }
    checkSettings(`actionProps.${name}`, settings);
  }
}

/** Among these names are all the actions that have settings of their own, and so cannot share a function. */
export function singledOut({ handlerProps = {}, actionProps = {} }: ActionSettings): string[] {
  return [...Object.keys(handlerProps), ...Object.keys(actionProps).filter((name) => actionProps[name])];
}

/** What `handlerProps` has for all actions, and for one. */
function splitLoose(
  { handlerProps = {} }: ActionSettings,
  actions: readonly string[],
): { readonly forAll: HandlerProps; forOne(action: string): HandlerProps } {
  return {
    forAll: Object.fromEntries(Object.entries(handlerProps).filter(([key]) => !actions.includes(key))),
    forOne: (action) => own(handlerProps as Record<string, HandlerProps>, action) ?? {},
  };
}

/** Refuses a key that is neither an action nor a setting, or that stands in the wrong prop. */
export function checkActionSettings(manifest: Manifest, given: ActionSettings): void {
  const actions = manifest.actions.map(({ name }) => name);
  const { forAll, forOne } = splitLoose(given, actions);
  for (const settings of [forAll, ...actions.map(forOne)]) checkSettings('handlerProps', settings, actions);
  checkTypedProps(given, actions);
}

/** Gives the settings of each action's function. */
export function handlerPropsResolver(
  manifest: Manifest,
  functionProps: FunctionProps,
  given: ActionSettings,
): (action: string) => HandlerProps {
  const { actionDefaults = {}, actionProps = {} } = given;
  const actions = manifest.actions.map(({ name }) => name);
  const { forAll, forOne } = splitLoose(given, actions);
  return (action) => {
    // Each goes over those before it: the narrower over the wider, and of two as wide, the typed over the loose.
    const layers: HandlerProps[] = [
      functionProps,
      forAll,
      definedIn(actionDefaults),
      forOne(action),
      definedIn(own(actionProps, action) ?? {}),
    ];
    const environment = Object.assign({}, ...layers.map((layer) => layer.environment));
    return Object.assign({}, ...layers, { environment });
  };
}

/** An optional setting that is passed on as `undefined` leaves the wider one in force. */
function definedIn(props: HandlerProps): HandlerProps {
  return Object.fromEntries(Object.entries(props).filter(([, value]) => value !== undefined));
}
