/** Splits MPS text into lines and fields, and reads numbers, without making a string of either. */
import { describeValue } from "../../../common/errors.js";
import { MAX_FIELD_LENGTH } from "./syntax.js";

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const SPACE = 32;
const DOLLAR = 36;
const ASTERISK = 42;
const PLUS = 43;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;
const NO_BREAK_SPACE = 0xa0;
const BYTE_ORDER_MARK = 0xfeff;

/** No line has more words: a type, three names of four words each, and two numbers. */
const MAX_WORDS = 16;

/** Fixed format's fields as [first, end) columns: type, name, name, number, name, number. Numbers may run over. */
const FIELD_STARTS = [1, 4, 14, 24, 39, 49];
const FIELD_ENDS = [3, 12, 22, 36, 47, 61];

/** Up to 15 digits make an exact whole number, and one division by an exact power of ten rounds correctly. */
const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(inity)?$/i;

function isBlank(code: number): boolean {
  return code <= SPACE || code === NO_BREAK_SPACE;
}

/** A cursor over the lines that hold anything but a comment. */
export class LineReader {
  /** The present line's number, from 1. */
  number = 0;
  /** How many fields the present line has. */
  count = 0;
  private readonly starts = new Int32Array(MAX_WORDS + 1);
  private readonly ends = new Int32Array(MAX_WORDS + 1);
  private lineStart = 0;
  private lineEnd = 0;
  private position: number;

  constructor(private readonly text: string) {
    this.position = text.charCodeAt(0) === BYTE_ORDER_MARK ? 1 : 0;
  }

  /** Moves to the next line and splits it at blanks. False at the end of the text. */
  next(): boolean {
    while (this.position < this.text.length) {
      this.number++;
      this.split();
      if (this.count > 0) return true;
    }
    return false;
  }

  private split(): void {
    const { text, starts, ends } = this;
    const length = text.length;
    let at = this.position;
    let count = 0;
    let isComment = text.charCodeAt(at) === ASTERISK;
    for (; at < length; at++) {
      const code = text.charCodeAt(at);
      if (code === SPACE) continue;
      if (code === LINE_FEED || code === CARRIAGE_RETURN) break;
      if (isComment || isBlank(code)) continue;
      const start = at;
      while (at + 1 < length && !isBlank(text.charCodeAt(at + 1))) at++;
      // A lone "$" opens a comment anywhere, and a lone "*" before the first field.
      isComment = at === start && (code === DOLLAR || (code === ASTERISK && count === 0));
      if (isComment || count === MAX_WORDS) continue;
      starts[count] = start;
      ends[count++] = at + 1;
    }
    this.count = count;
    this.lineStart = this.position;
    this.lineEnd = at;
    const isPair = at + 1 < length && text.charCodeAt(at) === CARRIAGE_RETURN && text.charCodeAt(at + 1) === LINE_FEED;
    this.position = at + (isPair ? 2 : 1);
  }

  /** Regroups the words by the columns of fixed format, joining the words of a name. Refuses a line that strays. */
  alignToColumns(): void {
    const { starts, ends, lineStart } = this;
    let count = 0;
    for (let word = 0, field = 0, previous = -1; word < this.count; word++) {
      const start = starts[word] - lineStart;
      while (field < 5 && start >= FIELD_ENDS[field]) field++;
      const isNumber = field === 3 || field === 5;
      const last = isNumber ? start : ends[word] - lineStart - 1;
      if (start < FIELD_STARTS[field] || last >= FIELD_ENDS[field]) this.fail("a field is outside its fixed columns");
      if (field !== previous) starts[count++] = starts[word];
      ends[count - 1] = ends[word];
      previous = field;
    }
    this.count = count;
  }

  get isIndented(): boolean {
    return this.starts[0] > this.lineStart;
  }

  /** Whether a field starts where fixed format has its second name, or later. */
  isPastFirstName(field: number): boolean {
    return this.starts[field] - this.lineStart >= FIELD_STARTS[2];
  }

  word(field: number): string {
    const length = this.ends[field] - this.starts[field];
    if (length > MAX_FIELD_LENGTH) this.fail(`a field has ${length} characters; expected at most ${MAX_FIELD_LENGTH}`);
    return this.text.slice(this.starts[field], this.ends[field]);
  }

  /** Whether a field is `word`. */
  is(field: number, word: string): boolean {
    const start = this.starts[field];
    if (this.ends[field] - start !== word.length) return false;
    for (let i = word.length - 1; i >= 0; i--) if (this.text.charCodeAt(start + i) !== word.charCodeAt(i)) return false;
    return true;
  }

  /** All that follows the first field. */
  rest(): string {
    return this.text.slice(this.ends[0], this.lineEnd).trim();
  }

  /** A field as a number, which may be infinite. */
  value(field: number): number {
    const { text } = this;
    const end = this.ends[field];
    const sign = text.charCodeAt(this.starts[field]);
    const first = this.starts[field] + (sign === MINUS || sign === PLUS ? 1 : 0);
    let whole = 0;
    let point = -1;
    for (let at = first; at < end; at++) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit >= 0 && digit <= 9) whole = whole * 10 + digit;
      else if (digit === POINT - ZERO && point < 0) point = at;
      else return this.unusualValue(field);
    }
    const digits = end - first - (point < 0 ? 0 : 1);
    if (digits === 0 || digits >= POWERS_OF_TEN.length) return this.unusualValue(field);
    const size = point < 0 ? whole : whole / POWERS_OF_TEN[end - 1 - point];
    return sign === MINUS ? 0 - size : size;
  }

  private unusualValue(field: number): number {
    const word = this.word(field);
    if (DECIMAL.test(word)) return Number(word.replace(/d/i, "e"));
    if (INFINITY.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
    return this.refuse(field, "a number, such as -1.5 or 2e3");
  }

  /** Throws an error that names a line. */
  fail(message: string, line = this.number): never {
    throw new RangeError(`MPS line ${Math.max(line, 1)}: ${message}`);
  }

  /** Throws an error that quotes a field. */
  refuse(field: number, expected: string): never {
    return this.fail(`found ${describeValue(this.word(field))}; expected ${expected}`);
  }

  /** Throws an error that quotes the line. */
  refuseLine(expected: string): never {
    const words = this.text.slice(this.starts[0], this.ends[this.count - 1]).replace(/\s+/g, " ");
    return this.fail(`found ${describeValue(words)}; expected ${expected}`);
  }
}
