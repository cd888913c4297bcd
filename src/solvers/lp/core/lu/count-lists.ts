import { type int, integers } from "../memory.js";

/** Rows or columns in doubly linked lists, one list for each number of entries. −1 ends a list. */
export class CountLists {
  readonly first: Int32Array;
  readonly next: Int32Array;
  /** The item before; for the head of the list of `count`, −1 − count. */
  private readonly previous: Int32Array;

  constructor(capacity: int) {
    this.first = integers(capacity + 1);
    this.next = integers(capacity);
    this.previous = integers(capacity);
  }

  clear(maxCount: int): void {
    for (let count = 0; count <= maxCount; count++) this.first[count] = -1;
  }

  add(item: int, count: int): void {
    const head = this.first[count];
    this.next[item] = head;
    this.previous[item] = -1 - count;
    if (head >= 0) this.previous[head] = item;
    this.first[count] = item;
  }

  remove(item: int): void {
    const before = this.previous[item];
    const after = this.next[item];
    if (before >= 0) this.next[before] = after;
    else this.first[-1 - before] = after;
    if (after >= 0) this.previous[after] = before;
  }
}
