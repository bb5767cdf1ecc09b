import type { Severity } from '../spec/diagnostic';
import type { Path } from '../spec/text/source';
import type { SagaFile, SpecStep } from '../spec/tree';

export interface Finding {
  readonly path: Path;
  /** The cause, and the fix too unless the rule has one. */
  readonly message: string;
  /** Underline the key, not its value. */
  readonly onKey?: boolean;
  /** Where this case differs from its rule. */
  readonly fix?: string;
  readonly severity?: 'warning' | 'info';
  /** The file that `path` is in, if not the one that the rule was given. */
  readonly file?: SagaFile;
  /** Steps that the finding concerns besides the one at `path`. */
  readonly related?: readonly SpecStep[];
}

export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  /** Follows each finding's message. */
  readonly fix?: string;
  /** `root` is the saga that was asked about; `file` is that or one that it includes. */
  find(file: SagaFile, root: SagaFile): Iterable<Finding>;
}
