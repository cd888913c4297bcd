/** The facts of the MPS format that reading and writing share. */

/** A bound or right-hand side of this size or more is no limit. */
export const INFINITE_BOUND = 1e20;

/** The longest name or number. Most solvers stop at 255, and engines hash much longer strings badly. */
export const MAX_FIELD_LENGTH = 4096;

/** The widths of a name and of a number in fixed format. */
export const FIXED_NAME_WIDTH = 8;
export const FIXED_NUMBER_WIDTH = 12;

/** In the place of a row's name, this opens or closes a run of integer columns. */
export const MARKER = "'MARKER'";

/** The headings of sections that make a program something other than a continuous linear one. */
export const OTHER_KIND_OF_PROGRAM =
  /^(QUADOBJ|QMATRIX|QSECTION|QCMATRIX|CSECTION|SOS|SETS|INDICATORS|GENCONS|PWLOBJ|PWLNAM|PWLCON|LAZYCONS|USERCUTS)$/i;

export const CONTINUOUS_ONLY = "only continuous linear programs can be read";
