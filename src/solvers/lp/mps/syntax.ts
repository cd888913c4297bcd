/** The facts of the MPS format that reading and writing share. */

/** The longest name or number. Most solvers stop at 255, and engines hash much longer strings badly. */
export const MAX_FIELD_LENGTH = 4096;

/** The widths of a name and of a number in fixed format. */
export const FIXED_NAME_WIDTH = 8;
export const FIXED_NUMBER_WIDTH = 12;

/** In the place of a row's name, this opens or closes a run of integer columns. */
export const MARKER = "'MARKER'";
export const OPENS_INTEGERS = "'INTORG'";
export const CLOSES_INTEGERS = "'INTEND'";

/** The headings of sections that make a program something other than a linear one. */
export const OTHER_KIND_OF_PROGRAM =
  /^(QUADOBJ|QMATRIX|QSECTION|QCMATRIX|CSECTION|SOS|SETS|INDICATORS|GENCONS|PWLOBJ|PWLNAM|PWLCON|LAZYCONS|USERCUTS)$/i;

export const LINEAR_ONLY = "only linear programs, with or without integer columns, can be read";

/** Clp reads a file as free format only if this follows the name on the NAME line. */
export const FREE_MARK = " FREE";
/** What stands before that mark if the program has no name. It is Clp's own word for none. */
export const NO_NAME = "no_name";
