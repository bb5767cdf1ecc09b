export const MAX_FILE_BYTES = 1024 * 1024;
/** What a saga may hold once its aliases are written out. */
export const MAX_VALUES = 100_000;
export const MAX_TEXT_CHARS = 4 * MAX_FILE_BYTES;
/** Steps of every kind, with those of included sagas. */
export const MAX_STEPS = 1000;
/** Of one kind, in one file. Past this, more would not help their reader. */
export const MAX_DIAGNOSTICS = 200;
