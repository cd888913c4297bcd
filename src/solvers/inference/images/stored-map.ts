import { Op } from "../../../tensor/assembly/codes.js";
import { copyInto, mapInto } from "../../../tensor/compute/elementwise.js";
import { convolutionPart, type Geometry, type Role } from "../../../tensor/compute/images.js";
import { multiplyInto, transposed } from "../../../tensor/compute/matmul.js";
import { allocateOwned, scoped, type Workspace } from "../../../tensor/memory/arena.js";
import { type Tensor, view } from "../../../tensor/tensor.js";
import type { LinearMap } from "../layout.js";

const asRow = (x: Tensor): Tensor => view(x, [1, x.size]);

/** A linear map with its weights in the kernels' heap. Its arguments are contiguous, and its results are added to `out`. */
export class StoredMap {
  private readonly weights: Tensor;

  constructor(
    private readonly map: LinearMap,
    workspace: Workspace,
  ) {
    this.weights = copyInto(workspace.zeros(map.weights.shape), map.weights);
  }

  apply(x: Tensor, out: Tensor): void {
    const { weights, map } = this;
    if (map.geometry === undefined) multiplyInto(asRow(out), asRow(x), transposed(weights), true);
    else this.addPart(out, "outputs", { images: view(x, map.geometry.images), filters: weights });
  }

  applyTransposed(x: Tensor, out: Tensor, weights = this.weights): void {
    const { geometry } = this.map;
    if (geometry === undefined) multiplyInto(asRow(out), asRow(x), weights, true);
    else this.addPart(out, "images", { outputs: view(x, geometry.outputs), filters: weights });
  }

  /** The same with the weights' absolute values. */
  applySizesTransposed(x: Tensor, out: Tensor): void {
    this.applyTransposed(x, out, mapInto(allocateOwned(this.weights.shape), Op.Abs, this.weights));
  }

  /** The gradient of g·map(x) by the weights. */
  addWeightGradient(g: Tensor, x: Tensor, out: Tensor): void {
    const { geometry } = this.map;
    if (geometry === undefined) multiplyInto(out, transposed(asRow(g)), asRow(x), true);
    else this.addPart(out, "filters", { outputs: view(g, geometry.outputs), images: view(x, geometry.images) });
  }

  private addPart(out: Tensor, wanted: Role, given: Partial<Record<Role, Tensor>>): void {
    const sums = asRow(out);
    scoped(() => mapInto(sums, Op.Add, sums, asRow(convolutionPart(this.map.geometry as Geometry, wanted, given))));
  }
}
