import type { SavedBasis } from "../../lp/live-lp.js";

/** What a node and its lists take in a JavaScript heap, without the lists' entries. */
const NODE_BYTES = 160;
const BASIS_BYTES = 240;

/** The part of its parent in which `side` (see `Domain`) is at least `limit`. */
export class TreeNode {
  readonly depth: number;
  /** Bounds that were found at this node and hold below it, as pairs: side, bound. */
  fixings: number[] | undefined = undefined;
  /** The optimal basis, for as long as a child waits for it. */
  basis: SavedBasis | undefined = undefined;
  /** The children that are yet to be solved, and those that are yet to be released. */
  waiting = 0;
  living = 0;

  constructor(
    readonly parent: TreeNode | undefined,
    readonly side: number,
    readonly limit: number,
    /** How far the branching moved the column from the parent's optimum. */
    readonly distance: number,
    /** No point here is below this. */
    public bound: number,
    /** A guess of the best point here. */
    public estimate: number,
  ) {
    this.depth = parent === undefined ? 0 : parent.depth + 1;
  }
}

/** The open nodes in a binary heap, lowest bound first, with the memory of the whole tree. */
export class NodeQueue {
  bytes = 0;
  private readonly heap: TreeNode[] = [];

  get lowestBound(): number {
    return this.heap.length > 0 ? this.heap[0].bound : Number.POSITIVE_INFINITY;
  }

  private static precedes(a: TreeNode, b: TreeNode): boolean {
    return a.bound < b.bound || (a.bound === b.bound && a.estimate < b.estimate);
  }

  push(node: TreeNode): void {
    const { heap } = this;
    let place = heap.length;
    for (; place > 0 && NodeQueue.precedes(node, heap[(place - 1) >> 1]); place = (place - 1) >> 1) {
      heap[place] = heap[(place - 1) >> 1];
    }
    heap[place] = node;
  }

  pop(): TreeNode | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (last === undefined || heap.length === 0) return last;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && NodeQueue.precedes(heap[child + 1], heap[child])) child++;
      if (!NodeQueue.precedes(heap[child], last)) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = last;
    return first;
  }

  /** Counts the memory of a node that has got its two children. */
  adopt(parent: TreeNode, basis: SavedBasis | undefined): void {
    parent.basis = basis;
    parent.waiting = parent.living = 2;
    this.bytes += ownBytes(parent) + basisBytes(parent);
  }

  /** Follows a node's being solved or pruned. If it has no children, it goes, with the ancestors that it leaves bare. */
  close(node: TreeNode): void {
    const { parent } = node;
    if (parent !== undefined && --parent.waiting === 0) {
      this.bytes -= basisBytes(parent);
      parent.basis = undefined;
    }
    for (let bare = node; bare.living === 0 && bare.parent !== undefined; bare = bare.parent) {
      if (--bare.parent.living === 0) this.bytes -= ownBytes(bare.parent);
    }
  }
}

function ownBytes({ fixings }: TreeNode): number {
  // A list that has grown by pushes has up to half as much room again, plus 16 entries.
  return 2 * NODE_BYTES + (fixings === undefined ? 0 : NODE_BYTES + 12 * fixings.length);
}

function basisBytes({ basis }: TreeNode): number {
  return basis === undefined ? 0 : BASIS_BYTES + basis.codes.length;
}
