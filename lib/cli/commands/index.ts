import type { Register } from '../options';
import { actCommands } from './act';
import { graphCommand } from './graph';
import { ledgerCommands } from './ledger';
import { runCommand } from './run';
import { specCommands } from './spec';

/** In the order of `--help`. */
export const COMMANDS: readonly Register[] = [specCommands, graphCommand, runCommand, ledgerCommands, actCommands];
