import { outOfRange, wrongType } from "../common/errors.js";
import { Tensor } from "../tensor/tensor.js";

/** A tensor, or arrays and records of them, nested to any depth. */
export type Tree = Tensor | number | object;

/** The same nesting as `T`, with a tensor in the place of each number. */
export type TensorsOf<T> = T extends Tensor | number ? Tensor : { [Key in keyof T]: TensorsOf<T[Key]> };

/** Deeper than any real nesting, so it stops only a structure that contains itself. */
const MAX_DEPTH = 64;

/** The keys from the root to a leaf. It is reused, so a visitor must not keep it. */
export type Path = (string | number)[];

export function formatPath(path: Path): string {
  return path.map((key, i) => (i === 0 ? key : typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** The same nesting with each leaf, a tensor or a number, replaced by `visit`'s result. `path` starts with a name. */
export function mapTree(tree: unknown, path: Path, visit: (leaf: Tensor | number, path: Path) => unknown): unknown {
  if (tree instanceof Tensor || typeof tree === "number") return visit(tree, path);
  if (path.length > MAX_DEPTH) throw outOfRange(String(path[0]), tree, `at most ${MAX_DEPTH} levels of nesting`);
  const child = (value: unknown, key: string | number): unknown => {
    path.push(key);
    const mapped = mapTree(value, path, visit);
    path.pop();
    return mapped;
  };
  if (Array.isArray(tree)) return Array.from(tree, child);
  if (!isRecord(tree)) throw wrongType(formatPath(path), tree, "a tensor, or an array or record of tensors");
  const mapped = { ...tree };
  for (const key of Object.keys(mapped)) mapped[key] = child(mapped[key], key);
  return mapped;
}
