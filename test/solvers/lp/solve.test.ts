import { join } from "node:path";
import { solveLp, tensor, transpose } from "convexnet";
import {
  awkwardProgram,
  disguised,
  networkFlow,
  productMix,
  sparseProgram,
  transport,
} from "../../../conformance/lp-families.js";
import { entriesOf, proofFaults } from "../../../conformance/lp-proof.js";
import lpCases from "../../../conformance/sets/lp-cases.js";

const workshop = {
  sense: "max",
  c: [3, 2],
  A: [
    [1, 1],
    [1, 3],
  ],
  rowUpper: [4, 6],
  colUpper: [3.5, null],
};
const csc = { format: "csc", shape: [2, 2], starts: [0, 2, 4], indices: [1, 0, 0, 1], values: [1, 1, 1, 3] };

describe("answers", () => {
  test.each(lpCases(join(__dirname, "../../fixtures/lp-cases")))("$name", ({ faults }) => {
    expect(faults()).toEqual([]);
  });

  test("a polygon of many sides takes few pivots, cold or warm, bounded or not", () => {
    const sides = (count, arc) => Array.from({ length: count }, (_, i) => (arc * i) / count);
    const polygon = (c, angles) => ({
      c,
      A: angles.map((angle) => [Math.cos(angle + 0.1), Math.sin(angle + 0.1)]),
      rowUpper: angles.map(() => 1),
      colLower: [null, null],
    });
    const first = solveLp(polygon([3, 4], sides(4000, 2 * Math.PI)));
    const turned = solveLp(polygon([-12, -5], sides(4000, 2 * Math.PI)), { basis: first.basis });
    const open = solveLp(polygon([3, 4], sides(4000, 2)));
    expect(first.objective).toBeCloseTo(-5, 4);
    expect(turned.objective).toBeCloseTo(-13, 4);
    expect(open.status).toBe("unbounded");
    for (const { iterations } of [first, turned, open]) expect(iterations).toBeLessThan(60);
  });

  test("a maximum has its duals in the caller's sense", () => {
    expect(solveLp({ ...workshop, offset: 1 })).toEqual({
      status: "optimal",
      objective: 12.5,
      x: Float64Array.of(3.5, 0.5),
      rowActivity: Float64Array.of(4, 5),
      rowDuals: Float64Array.of(2, 0),
      reducedCosts: Float64Array.of(1, 0),
      iterations: 2,
      basis: { columns: ["upper", "basic"], rows: ["upper", "basic"] },
    });
  });

  test("every form of A gives the same result", () => {
    const A = [
      [1, 0, 2],
      [0, 3, 1],
    ];
    const program = { sense: "max", c: [1, 1, 3], rowUpper: [4, 6] };
    const forms = [
      A.map((row) => Int8Array.from(row)),
      tensor(A),
      transpose(tensor([1, 0, 0, 3, 2, 1], [3, 2])),
      { format: "csc", shape: [2, 3], starts: [0, 2, 3, 5], indices: [1, 0, 1, 0, 1], values: [0, 1, 3, 2, 1] },
      { format: "csr", shape: [2, 3], starts: Uint8Array.of(0, 2, 4), indices: [2, 0, 1, 2], values: [2, 1, 3, 1] },
    ];
    for (const form of forms) expect(solveLp({ ...program, A: form })).toEqual(solveLp({ ...program, A }));
  });

  test.each(["min", "max"])("the objective is infinite without an optimum, in the sense %s", (sense) => {
    const worst = sense === "min" ? Infinity : -Infinity;
    expect(solveLp({ sense, c: [1], colLower: [null] })).toMatchObject({ status: "unbounded", objective: -worst });
    const crossed = solveLp({ sense, c: [1], A: [[1]], rowLower: [2], rowUpper: [1] });
    expect(crossed).toMatchObject({ status: "infeasible", objective: worst, ray: undefined });
  });

  test("arguments stay as they were, and results own their arrays", () => {
    const program = awkwardProgram(60, 80, 1);
    const before = JSON.stringify(program);
    const result = solveLp(program);
    const x = [...result.x];
    solveLp(awkwardProgram(60, 80, 2));
    expect(JSON.stringify(program)).toBe(before);
    expect([...result.x]).toEqual(x);
    expect(result.x.buffer.byteLength).toBe(8 * 80);
  });
});

describe("warm starts", () => {
  const program = networkFlow(300, 2000, 1);
  const { basis } = solveLp(program);

  function expectQuick(changed, start = basis) {
    const [cold, warm] = [solveLp(changed), solveLp(changed, { basis: JSON.parse(JSON.stringify(start)) })];
    expect(proofFaults(changed, warm)).toEqual([]);
    expect(warm.objective).toBeCloseTo(cold.objective, 6);
    expect(warm.iterations).toBeGreaterThan(0);
    expect(warm.iterations).toBeLessThan(cold.iterations / 5);
  }

  test("after a change of bounds", () => {
    expectQuick({ ...program, colUpper: program.colUpper.map((bound, j) => (j % 50 === 0 ? bound + 5 : bound)) });
  });

  test("after a change of costs", () => {
    expectQuick({ ...program, c: program.c.map((cost, j) => (j % 50 === 0 ? cost / 2 : cost)) });
  });

  test("after an appended row, or column", () => {
    const { c, rowLower, rowUpper, colUpper } = program;
    const { x } = solveLp(program);
    const used = x.findIndex((value, j) => value > 0 && basis.columns[j] === "basic");
    const cut = { c, colUpper, rowLower: [...rowLower, null], rowUpper: [...rowUpper, x[used] - 1] };
    expectQuick(sparseProgram([...entriesOf(program), [300, used, 1]], cut));
    const freeArc = entriesOf(program).flatMap(([i, j, value]) => (j === used ? [[i, 2000, value]] : []));
    const wider = { c: [...c, 0], colUpper: [...colUpper, null], rowLower, rowUpper };
    expectQuick(sparseProgram([...entriesOf(program), ...freeArc], wider));
  });

  test("a basis that is singular, too large, too small or at missing bounds is repaired", () => {
    const words = ["basic", "lower", "upper", "free"];
    for (let seed = 0; seed < 60; seed++) {
      const awkward = awkwardProgram(30, 40, seed, [undefined, "costs", "rows"][seed % 3]);
      const statuses = (length) => Array.from({ length }, (_, k) => words[(((k * k * (seed >> 2)) % 7) + seed) % 4]);
      const result = solveLp(awkward, { basis: { columns: statuses(40), rows: statuses(30) } });
      expect(proofFaults(awkward, result)).toEqual([]);
    }
  });
});

describe("limits", () => {
  const programs = { dense: productMix(20, 20, 1), sparse: transport(40, 40, 1) };

  test.each(Object.keys(programs))("the %s method stops at the iteration limit, and can go on", (kind) => {
    const program = programs[kind];
    for (const iterationLimit of [0, 3]) {
      const stopped = solveLp(program, { iterationLimit });
      expect(stopped).toMatchObject({ status: "iterationLimit", iterations: iterationLimit });
      expect(stopped.x.every((value) => value >= 0)).toBe(true);
      expect(solveLp(program, { basis: stopped.basis }).objective).toBeCloseTo(solveLp(program).objective, 6);
    }
    expect(solveLp(program, { iterationLimit: solveLp(program).iterations }).status).toBe("optimal");
    expect(solveLp(program, { timeLimitMs: 0 }).status).toBe("timeLimit");
  });

  describe("on a clock that gains 30 ms a reading", () => {
    beforeEach(() => {
      let now = 0;
      jest.spyOn(performance, "now").mockImplementation(() => (now += 30));
    });
    afterEach(() => jest.restoreAllMocks());

    test("progress is reported until the time limit", () => {
      const reports = [];
      const result = solveLp(programs.sparse, { timeLimitMs: 500, onProgress: (report) => reports.push(report) });
      expect(result.status).toBe("timeLimit");
      expect(reports.map(({ elapsedMs }) => elapsedMs)).toEqual([120, 240, 360, 480]);
      expect(reports[3].iterations).toBeGreaterThan(reports[0].iterations);
    });

    test.each([0, 60, 150, 400])("a limit of %d ms holds before the first pivot, and the solve can go on", (limit) => {
      const program = disguised(networkFlow(1500, 5000, 1), 3, 1);
      const onProgress = jest.fn();
      const stopped = solveLp(program, { timeLimitMs: limit, onProgress });
      expect(stopped).toMatchObject({ status: "timeLimit", iterations: 0 });
      expect(onProgress.mock.calls.length).toBeGreaterThanOrEqual(Math.floor(limit / 120));
      expect(solveLp(program, { basis: stopped.basis }).objective).toBeCloseTo(solveLp(program).objective, 4);
    });

    test("a callback may solve another program, or throw", () => {
      const expected = solveLp(programs.sparse);
      const onProgress = jest.fn(() => solveLp(transport(30, 30, 2)));
      expect(solveLp(programs.sparse, { onProgress })).toEqual(expected);
      expect(onProgress).toHaveBeenCalled();
      onProgress.mockImplementation(() => {
        throw new Error("enough");
      });
      expect(() => solveLp(programs.sparse, { onProgress })).toThrow("enough");
      expect(solveLp(programs.sparse)).toEqual(expected);
    });
  });
});

describe("bad input", () => {
  test.each([
    [{ c: [1, Number.NaN] }, "c[1] is NaN; expected a finite number"],
    [{ c: undefined }, "c is undefined"],
    [{ sense: "maximize" }, 'sense is "maximize"; expected "min" or "max"'],
    [{ offset: "1" }, 'offset is "1"'],
    [{ colUper: [1, 1] }, "problem.colUper is not a known field"],
    [{ A: [[1, 1], [1]] }, "A[1] has 1 value; expected 2"],
    [
      {
        A: [
          [1, 1],
          [1, Infinity],
        ],
      },
      "A[1][1] is Infinity",
    ],
    [
      {
        A: [
          [1, 1],
          [null, 1],
        ],
      },
      "A[1][0] is null",
    ],
    [{ A: [1, 1] }, "A[0] is 1"],
    [{ A: tensor([[1, 2, 3]]) }, "A has 3 columns; expected 2"],
    [{ rowUpper: [4] }, "rowUpper has 1 value; expected 2"],
    [{ colLower: [0, Number.NaN] }, "colLower[1] is NaN"],
    [{ A: { ...csc, format: "coo" } }, 'A.format is "coo"'],
    [{ A: { ...csc, shape: [2, 3] } }, "A.shape[1] is 3; expected 2"],
    [{ A: { ...csc, shape: [2e9, 2] } }, "A has 2000000000 rows; expected at most 10000000"],
    [{ A: { ...csc, starts: [0, 4] } }, "A.starts has 2 values; expected 3"],
    [{ A: { ...csc, starts: [1, 2, 4] } }, "A.starts[0] is 1"],
    [{ A: { ...csc, starts: [0, 2, 3] } }, "A.starts[2] is 3"],
    [{ A: { ...csc, starts: [0, 5, 4] } }, "A.starts[1] is 5"],
    [{ A: { ...csc, indices: [0, 2, 0, 1] } }, "A.indices[1] is 2"],
    [{ A: { ...csc, indices: [0, 0.5, 0, 1] } }, "A.indices[1] is 0.5"],
    [{ A: { ...csc, indices: [0, 0, 0, 1] } }, "A.indices[1] is 0; expected each index at most once in a column"],
    [{ A: { ...csc, values: [1, 1, 1] } }, "A.values has 3 values; expected 4"],
    [{ A: { ...csc, values: [1, 1, Number.NaN, 1] } }, "A.values[2] is NaN"],
  ])("the program %j", (change, message) => {
    expect(() => solveLp({ ...workshop, ...change })).toThrow(message);
  });

  test.each([
    [{ timeLimit: 1 }, "options.timeLimit is not a known option"],
    [{ tolerance: 0 }, "options.tolerance is 0"],
    [{ basis: { columns: [] } }, "options.basis.rows is undefined"],
    [{ basis: { columns: ["basic", "in"], rows: [] } }, 'options.basis.columns[1] is "in"'],
    [{ basis: { columns: [], rows: Array(3).fill("basic") } }, "options.basis.rows has 3 statuses; expected at most 2"],
  ])("the options %j", (options, message) => {
    expect(() => solveLp(workshop, options)).toThrow(message);
  });
});
