import type { Rule } from '../rule';
import { duplicateId } from './duplicate-id';
import { ignoredInChild } from './ignored-in-child';
import { invalidExpression } from './invalid-expression';
import { invalidSupersedes } from './invalid-supersedes';
import { invalidTarget } from './invalid-target';
import { misplacedPivot } from './misplaced-pivot';
import { missingRisk } from './missing-risk';
import { missingUndo } from './missing-undo';
import { nobodyToAsk } from './nobody-to-ask';
import { optionConflict } from './option-conflict';
import { stepShape } from './step-shape';
import { timeoutTooLong } from './timeout-too-long';
import { unknownAction } from './unknown-action';
import { unknownGroup } from './unknown-group';
import { unknownReference } from './unknown-reference';

export const RULES: readonly Rule[] = [
  duplicateId,
  ignoredInChild,
  invalidExpression,
  invalidSupersedes,
  invalidTarget,
  misplacedPivot,
  missingRisk,
  missingUndo,
  nobodyToAsk,
  optionConflict,
  stepShape,
  timeoutTooLong,
  unknownAction,
  unknownGroup,
  unknownReference,
];
