import type { Backend } from '../runtime/operate/backend';

export interface ConsoleSettings {
  readonly backend: Backend;
  /** The deployed stack's name; absent over local state. */
  readonly stack?: string;
  /** The folder of local runs, and of the log of reviews. */
  readonly state: string;
  /** In whose name acts are recorded. */
  readonly operator: string;
  /** List only this saga's runs. */
  readonly saga?: string;
  /** The sagas whose design reviews are shown. No other file is read or written. */
  readonly files: readonly string[];
}
