import { grad, Icnn, slice, sum, tensor } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { slopeRanges } from "../../../src/solvers/inference/network.js";
import { createOracle } from "../../../src/solvers/inference/oracle.js";
import { Workspace } from "../../../src/tensor/memory/arena.js";
import { evaluate, mixedCase } from "../../support/networks.js";
import { expectClose } from "../../support/tensors.js";

test("the oracle agrees with the ops, and its slopes stay within their ranges", () => {
  const workspace = new Workspace();
  for (let seed = 0; seed < 60; seed++) {
    const problem = mixedCase(seed, ["relu", { negativeSlope: 0.2 }, "softplus", "elu", "squaredRelu"]);
    const f = Icnn.fromWeights(problem.layers, { quadratic: problem.quadratic });
    const oracle = createOracle(f.network, workspace);
    const y = new Random(seed).normals(f.inputs);
    const hessian = new Float64Array(f.inputs ** 2);
    const { value, slope } = oracle.hessianAt(y, hessian);
    expectClose([value, ...slope], [evaluate(problem, y), ...f.gradient([y]).data], 1e-10);
    const firstRow = grad((point) => sum(slice(f.gradient(point), [0, 0], [1, 1])))(tensor([y]));
    expectClose(hessian.subarray(0, f.inputs), firstRow.data, 1e-10);
    const { least, greatest } = slopeRanges(f.network);
    expect(slope.every((rate, i) => rate >= least[i] - 1e-9 && rate <= greatest[i] + 1e-9)).toBe(true);
    workspace.release();
  }
});
