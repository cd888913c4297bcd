import { wrongType } from "../../common/errors.js";
import type { StopReason } from "../../common/limits.js";
import { networkValue } from "./at.js";
import { type Condition, Constraint, type Expression, inOrder, type Operand, readOperand } from "./expression.js";
import type { Memory } from "./methods/warm-start.js";
import type { Answer, Problem } from "./solve.js";

/** The value of an expression that is no variable, from the values of its parts. */
function valueFrom({ operation }: Expression, parts: number[]): number {
  if (operation.kind === "sum") {
    return parts.reduce((total, value, i) => total + operation.weights[i] * value, operation.constant);
  }
  if (operation.kind === "square") return parts[0] ** 2;
  if (operation.kind !== "network") {
    return parts.reduce((largest, value) => Math.max(largest, value), operation.kind === "max" ? parts[0] : 0);
  }
  const on = operation.hasSwitch ? (parts.pop() as number) : 1;
  return on === 0 ? 0 : on * networkValue(operation.network, Float64Array.from(parts));
}

/** The answer to a `Program`. It stays as it is when the program changes. */
export class ProgramResult {
  /** The first three have been proved. The others say why the solver stopped. */
  readonly status: "optimal" | "infeasible" | "unbounded" | StopReason;
  /**
   * The objective at the best feasible point. If none is known, +Infinity, and if unbounded, −Infinity; the reverse
   * when maximising.
   */
  readonly objective: number;
  /** No feasible point has a better objective. */
  readonly bound: number;
  /** If infeasible, constraints that cannot all hold within the variables' bounds. Otherwise empty. */
  readonly conflict: readonly Constraint[];
  /** Pivots and Newton steps, in all. */
  readonly iterations: number;
  /** The nodes of the search tree; 0 without integers. */
  readonly nodes: number;
  /** @internal */
  readonly memory: Memory;
  /** @internal */
  readonly variables: number;
  readonly #owner: object;
  readonly #x: Float64Array;
  readonly #duals = new Map<readonly Condition[], number>();
  readonly #values = new WeakMap<Expression, number>();

  /** @internal `sign` is −1 where `problem` minimises the negative of the caller's objective. */
  constructor(owner: object, problem: Problem, sign: number, answer: Answer, iterations: number) {
    this.status = answer.status;
    this.objective = sign * answer.value + 0;
    this.bound = sign * answer.bound + 0;
    this.conflict = answer.conflict;
    this.iterations = iterations;
    this.nodes = answer.nodes;
    this.variables = problem.variables.length;
    this.memory = answer.memory;
    Object.defineProperties(this, { memory: { enumerable: false }, variables: { enumerable: false } });
    this.#owner = owner;
    this.#x = answer.x;
    for (const [i, { conditions }] of problem.constraints.entries()) {
      const dual = sign * (answer.duals?.[i][0] ?? Number.NaN);
      this.#duals.set(conditions, (this.#duals.get(conditions) ?? 0) + dual);
    }
  }

  /**
   * The value of any expression in the program's variables, at the best point. If no feasible point is known, it is at
   * the last point, which may break constraints; and if there is none, it is NaN.
   */
  value(expression: Operand): number {
    const root = readOperand(expression, "value: expression");
    if (root.owner !== undefined && root.owner !== this.#owner) {
      throw new TypeError("value: the expression belongs to another program; expected one of the program solved");
    }
    if (this.status === "infeasible" && root.owner !== undefined) return Number.NaN;
    const values = this.#values;
    for (const node of inOrder([root], (known) => values.has(known))) {
      const { operation, parts } = node;
      if (operation.kind === "variable" && operation.index >= this.variables) {
        throw new RangeError("value: the expression has a variable that was added after the solve; expected none");
      }
      const ofParts = parts.map((part) => values.get(part) as number);
      values.set(node, operation.kind === "variable" ? this.#x[operation.index] : valueFrom(node, ofParts));
    }
    return (values.get(root) as number) + 0;
  }

  /**
   * The rate at which the optimum changes with the constraint's right-hand side; with integers, while they keep their
   * values. It is NaN unless the status is `"optimal"`.
   */
  dual(constraint: Constraint): number {
    if (!(constraint instanceof Constraint)) throw wrongType("dual: constraint", constraint, "a result of subjectTo");
    const dual = this.#duals.get(constraint.conditions);
    if (dual === undefined) {
      throw new RangeError("dual: the constraint was not in the program solved; expected a result of its subjectTo");
    }
    if (constraint.conditions.length !== 1) {
      throw new RangeError("dual: the constraint is a region, with no one right-hand side; expected a comparison");
    }
    return dual + 0;
  }
}
