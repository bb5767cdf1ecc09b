import type { Severity } from '../spec/diagnostic';
import type { Path } from '../spec/source';
import type { SagaFile } from '../spec/tree';

export interface Finding {
  readonly path: Path;
  /** The cause and the fix. */
  readonly message: string;
  /** Underline the key, not its value. */
  readonly onKey?: boolean;
}

export interface Rule {
  readonly id: string;
  readonly severity: Severity;
  /** `root` is the saga that was asked about; `file` is that or one that it includes. */
  find(file: SagaFile, root: SagaFile): Iterable<Finding>;
}
