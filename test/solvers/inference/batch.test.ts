import { abs, Icnn, randn, tensor, zeros } from "convexnet";
import { Random } from "../../../src/common/random.js";
import { runTask } from "../../../src/common/task.js";
import { minimizeBatches } from "../../../src/solvers/inference/batch.js";
import { dot, evaluate, plainLayers } from "../../support/networks.js";
import { expectClose, LAYOUTS } from "../../support/tensors.js";

const [ROWS, INPUTS] = [12, 5];
const layers = plainLayers(new Random(1), INPUTS, [9, 7]);
const biases = layers.map(({ b }, seed) => LAYOUTS.transposed([ROWS, b.length], seed));
const linear = randn([ROWS, INPUTS], { seed: 7 });
const gated = { biases, linear, zScales: [9, 7].map((units) => abs(LAYOUTS.window([ROWS, units], units))) };

/** One row's network, with its scalings folded into the weights. */
function layersOfRow({ zScales }, row) {
  const scale = (matrix, scales) => matrix?.map((weights) => weights.map((w, j) => w * (scales?.get(row, j) ?? 1)));
  return layers.map(({ Wz, Wy }, layer) => ({
    Wz: scale(Wz, zScales?.[layer - 1]),
    Wy,
    b: biases[layer].toArray()[row],
  }));
}

/** The minimisers of each batch. */
function minimizeAll(activation, domain, batches) {
  const energies = batches.map(({ biases, linear, zScales }) => ({
    activation,
    slope: linear,
    layers: layers.map(({ Wz, Wy }, layer) => ({
      Wz: Wz && tensor(Wz),
      Wy: tensor(Wy),
      offset: biases[layer],
      gate: zScales?.[layer - 1],
    })),
  }));
  const rows = runTask(minimizeBatches(energies, domain, zeros([batches.length * ROWS, INPUTS]))).toArray();
  return batches.map((_, index) => rows.slice(index * ROWS, (index + 1) * ROWS));
}

test.each([
  ["relu", "simplex"],
  ["relu", "cube"],
  ["softplus", "simplex"],
  ["softplus", "cube"],
])("each row of a batch has its own network's minimum: %s on the %s", (activation, name) => {
  const batches = name === "cube" ? [gated, gated] : [{ biases }, { biases, linear }];
  const domain = name === "cube" ? { lower: 0, upper: 1 } : name;
  for (const [index, points] of minimizeAll(activation, name, batches).entries()) {
    for (const [row, point] of points.entries()) {
      const own = layersOfRow(batches[index], row);
      const slope = batches[index].linear?.toArray()[row];
      const { value } = Icnn.fromWeights(own, { activation }).minimize({ domain, linear: slope });
      const atPoint = evaluate({ layers: own, activation }, point) + dot(slope ?? [], point);
      expectClose([atPoint], [value], 1e-8);
    }
  }
});

test("a row that overflows is refused", () => {
  const huge = layers.map(({ b }) => tensor([b.map(() => 1e308)]));
  expect(() => minimizeAll("relu", "simplex", [{ biases: huge }])).toThrow("row 0 overflows");
});
